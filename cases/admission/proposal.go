package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission/vary"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// proposal is a request that may become a case.
type proposal struct {
	verb        verb
	subresource string
	as          identity
	// base is what the case would name, through file if that is set; sent is that with the case's edits.
	file       string
	base, sent *source.Node
	// stored exists beforehand. It is base, but for a Scale.
	stored *source.Node

	// parent is what it was varied from, if anything, and length the size of its case once that is known.
	parent *proposal
	length int
	// varied is the field in which it differs from its parent.
	varied []string
	// seen is what the policies as written made of it.
	seen proof.Observation
	// has is what tells the admitted object from a mutant's.
	has []source.Edit
}

// proposals returns a proposal for each request of a case.
func (c *admissionCase) proposals(suite *cases.Suite) (all []*proposal) {
	written, _ := suite.Objects(c.named)
	edited, _ := c.edited() // both were read before
	for i, object := range c.objects {
		p := &proposal{verb: c.verb, subresource: c.subresource, as: c.as, base: world.Fresh(written[i]), sent: edited[min(i, len(edited)-1)]}
		if len(written) == 1 {
			p.file = c.named.Text()
		}
		if c.verb != create {
			p.stored = object
		}
		if c.subresource == scale {
			p.base = emptyScale
		}
		all = append(all, p)
	}
	return all
}

var emptyScale = world.Object(`{apiVersion: autoscaling/v1, kind: Scale, metadata: {}, spec: {}}`)

// sending is the proposal with another object. One of another kind no longer comes from the file.
func (p *proposal) sending(object *source.Node) *proposal {
	next := &proposal{verb: p.verb, subresource: p.subresource, as: p.as, file: p.file, base: p.base, sent: object, stored: p.stored}
	if p.verb == create && (p.file == "" || object.Ref().Kind != p.base.Ref().Kind) {
		next.file, next.base = "", object
	}
	return next
}

// acting is a proposal to act on the object, which exists beforehand under a name of its own.
func (p *proposal) acting(how verb, object *source.Node) *proposal {
	name := strings.TrimRight(fmt.Sprintf("%.20s", cmp.Or(object.Ref().Name, "example")), "-.") + "-" + digest(object.Compact())[1:7]
	stored, _ := object.Set(source.Keys("metadata", "name"), source.FromValue(name))
	return &proposal{verb: how, as: p.as, base: stored, sent: stored, stored: stored}
}

func (p *proposal) key() string {
	return fmt.Sprint(p.verb, p.subresource, p.as, p.stored.Compact(), p.sent.Compact())
}

func (p *proposal) asCase(index int) *admissionCase {
	c := &admissionCase{Case: proof.Case{Name: strconv.Itoa(index)}, verb: p.verb, subresource: p.subresource, as: p.as, objects: []*source.Node{p.sent}, written: p.sent}
	if p.verb != create {
		c.objects, c.edits = []*source.Node{p.stored}, vary.Edits(p.base, p.sent)
		for i := range c.edits {
			c.edits[i].Written = p.sent
		}
	}
	return c
}

// row writes the proposal as a case that expects the verdict.
func (p *proposal) row(name string, expect proof.Verdict) *source.Node {
	var named, subresource, as any = cmp.Or(p.stored, p.base), nil, nil
	if p.file != "" {
		named = p.file
	}
	if p.subresource != "" {
		subresource = p.subresource
	}
	if p.as.user != defaultUser {
		as = map[string]any{"user": p.as.user, "groups": toValues(p.as.groups)}
	}
	set, unset := writeEdits(vary.Edits(p.base, p.sent))
	has, lacks := writeEdits(p.has)
	return cases.Row("name", name, string(p.verb), named, "subresource", subresource, "as", as, "set", set, "unset", unset,
		"expect", string(expect), "has", has, "lacks", lacks)
}

func writeEdits(edits []source.Edit) (set, unset *source.Node) {
	for _, e := range edits {
		if e.Value != nil {
			set, _ = set.Set(source.Keys(e.Path.String()), e.Value)
		} else {
			unset, _ = unset.Set(source.Path{}.Index(len(unset.Elements())), source.FromValue(e.Path.String()))
		}
	}
	return set, unset
}

// title says what is sent, and how it differs from the object that it was made from.
func (p *proposal) title(from *source.Node) string {
	words := []string{map[verb]string{create: "", update: "an update of", remove: "a deletion of", get: "a read of"}[p.verb], article(cmp.Or(p.stored, p.sent).Ref().Kind)}
	var changes []string
	for _, e := range vary.Edits(from, p.sent) {
		field := strings.TrimPrefix(e.Path[max(0, len(e.Path)-2):].Names(), "spec.")
		switch {
		case e.Value == nil:
			changes = append(changes, "without "+field)
		case e.Value.Shape == source.Scalar && len(e.Value.Text()) < 40 && !p.sent.IsSecret():
			changes = append(changes, fmt.Sprintf("with %s %s", field, e.Value.Compact()))
		default:
			changes = append(changes, "with other "+field)
		}
	}
	words = append(words, strings.Join(changes[max(0, len(changes)-2):], " and "), "is", string(p.seen.Observed))
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// survey sends the proposals to the policies as written, and then to each variant. It tells found of each difference.
func (j *judge) survey(ctx context.Context, fleet *clusters.Fleet, proposals []*proposal, variants []cases.Variant,
	found func(variant int, p *proposal, mutated proof.Observation),
) error {
	scout := &judge{suite: j.suite}
	for i, p := range proposals {
		if c := p.asCase(i); !errors.As(second(scout.claims(c)), new(*source.Error)) {
			scout.cases = append(scout.cases, c)
		}
	}
	stages, err := scout.Plan()
	for _, st := range stages {
		if st.(*stage).searching = true; err == nil {
			err = st.(*stage).survey(ctx, fleet, proposals, variants, found)
		}
	}
	return err
}

func second[T any](_ T, err error) error { return err }

func (st *stage) survey(ctx context.Context, fleet *clusters.Fleet, proposals []*proposal, variants []cases.Variant, found func(int, *proposal, proof.Observation)) error {
	opened, err := st.Open(ctx, fleet)
	if err != nil {
		return err
	}
	defer opened.Close()
	of := func(o proof.Observation) *proposal {
		index, _ := strconv.Atoi(o.Case)
		return proposals[index]
	}
	// A batch may answer in any order, so the mutants' answers wait for the original's.
	waiting, ready := map[int][]proof.Observation{}, false
	all := slices.Concat([]cases.Variant{{Policies: st.judge.suite.Policies, Narrow: true}}, variants)
	return opened.(*session).TryAll(ctx, all, func(i int, outcome cases.Outcome) {
		if waiting[i-1] = outcome.Observations; i == 0 {
			for _, o := range outcome.Observations {
				of(o).seen = o
			}
			delete(waiting, -1)
			ready = true
		}
		for variant, observations := range waiting {
			if !ready {
				return
			}
			for _, o := range observations {
				found(variant, of(o), o)
			}
			delete(waiting, variant)
		}
	})
}

// valid reports whether the server found nothing wrong with the object itself.
func (p *proposal) valid() bool { return p.seen.Observed != "" && p.seen.Observed != proof.Invalid }
