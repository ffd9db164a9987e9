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
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The search changes one field at a time, starting from the suite's own
// objects, and asks the real server about every step.
const (
	mostRounds = 5
	// mostProposals bounds a round, and mostParents the objects that it varies.
	mostProposals, mostParents = 600, 16
)

// search looks for requests that the policies and their survivors judge differently.
type search struct {
	*judge
	stock *vary.Stock
	// left holds the survivors that nothing has told from the original yet.
	left []mutants.Mutant
	// tried holds the proposals by key, and origin what each was first made from.
	tried  map[string]bool
	origin map[*proposal]*source.Node
	// promise is how likely a proposal's own variations are to matter.
	promise map[*proposal]int
	parents []*proposal
	// backlog holds the proposals for which earlier rounds had no room.
	backlog []*proposal
	// sorts holds each kind and verdict that has been seen.
	sorts map[string]bool
	rows  []*source.Node
}

func (j *judge) Suggest(ctx context.Context, fleet *clusters.Fleet, survivors []mutants.Mutant, progress func(string)) ([]*source.Node, error) {
	rows, left, err := j.search(ctx, fleet, survivors, mostRounds, progress)
	if err != nil {
		return nil, err
	}
	for _, s := range j.settings(left) {
		other, own := j.under(s), slices.DeleteFunc(slices.Clone(left), func(m mutants.Mutant) bool { return m.Policy != s.policy })
		if other == nil || len(own) == 0 {
			continue
		}
		more, still, err := other.search(ctx, fleet, own, mostRounds/2, progress)
		if errors.As(err, new(*cases.Misfit)) { // the server refuses such parameters
			continue
		} else if err != nil {
			return nil, err
		}
		for _, row := range more {
			row.Fields[0].Value = source.FromValue(fmt.Sprintf("%s when %s is %s", row.Get("name").Text(), s.at.Names(), s.value.Text()))
			row.Fields = slices.Insert(row.Fields, 1, cases.Row("given", s.given()).Fields...)
		}
		rows, left = append(rows, more...), append(slices.DeleteFunc(left, func(m mutants.Mutant) bool { return m.Policy == s.policy }), still...)
	}
	return rows, nil
}

// search returns the cases that it finds, and the survivors that are left.
func (j *judge) search(ctx context.Context, fleet *clusters.Fleet, survivors []mutants.Mutant, rounds int, progress func(string)) ([]*source.Node, []mutants.Mutant, error) {
	s := &search{judge: j, stock: j.stock(), left: survivors, tried: map[string]bool{}, origin: map[*proposal]*source.Node{}, promise: map[*proposal]int{}, sorts: map[string]bool{}}
	next := s.fresh(nil, j.seeds(s.stock))
	for round, gaining := 0, true; round < rounds && gaining && len(s.left) > 0 && len(next) > 0; round++ {
		progress(fmt.Sprintf("trying %d requests on %d survivors", len(next), len(s.left)))
		left, sorts := len(s.left), len(s.sorts)
		if err := s.try(ctx, fleet, next); err != nil {
			return nil, nil, err
		}
		next = s.vary(next)
		// The first object of a kind that is admitted opens the way to the rules that another one hid.
		gaining = len(s.left) < left || len(s.sorts) > sorts
	}
	return s.rows, s.left, nil
}

// fresh leaves out the proposals that have been made before.
func (s *search) fresh(parent *proposal, all []*proposal) []*proposal {
	return slices.DeleteFunc(all, func(p *proposal) bool {
		known := s.tried[p.key()]
		s.tried[p.key()], s.origin[p] = true, p.base
		if parent != nil && p.file == "" && p.verb == parent.verb {
			s.origin[p] = s.origin[parent]
		}
		if parent != nil {
			s.promise[p] = -1 - len(vary.Edits(s.origin[p], p.sent))
			p.parent = parent
		}
		return known
	})
}

func (s *search) try(ctx context.Context, fleet *clusters.Fleet, proposals []*proposal) error {
	var variants []cases.Variant
	for _, m := range s.left {
		policies, err := mutants.Apply(s.suite.Policies, m)
		if err != nil {
			return err
		}
		variants = append(variants, cases.Variant{Policies: policies, Narrow: true, Only: s.concerning(m, proposals)})
	}
	telling := make([][]*proposal, len(variants))
	err := s.survey(ctx, fleet, proposals, variants, func(i int, p *proposal, mutated proof.Observation) {
		if !p.valid() || mutated.Observed == "" {
			return
		}
		if mutated.Observed != p.seen.Observed || p.noteMutation(mutated) {
			telling[i] = append(telling[i], p)
		}
	})
	var chosen []*proposal
	var left []mutants.Mutant
	for i, found := range telling {
		if len(found) == 0 {
			left = append(left, s.left[i])
		} else if !slices.ContainsFunc(found, func(p *proposal) bool { return slices.Contains(chosen, p) }) {
			chosen = append(chosen, slices.MinFunc(found, func(a, b *proposal) int { return cmp.Or(a.size()-b.size(), cmp.Compare(a.key(), b.key())) }))
		}
	}
	for _, p := range chosen {
		s.promise[p] += 10
		s.rows = append(s.rows, p.row(p.title(s.origin[p]), p.seen.Observed))
	}
	s.left = left
	return err
}

// size puts a decision before a crash, and then the shortest case first.
func (p *proposal) size() int {
	if p.length == 0 {
		if p.length = len(p.row("", p.seen.Observed).Compact()); p.seen.Observed == proof.Errored {
			p.length += 1 << 20
		}
	}
	return p.length
}

// concerning names the proposals worth sending to a mutant of a CRD, which cannot be batched: those that change its field.
func (s *search) concerning(m mutants.Mutant, proposals []*proposal) (names []string) {
	if m.Operator.Engine != "CRD" {
		return nil
	}
	field := strings.Join(slices.DeleteFunc(schemaField(m.Path)[1:], func(step string) bool { return step == "[]" }), ".")
	for i, p := range proposals {
		if p.parent == nil || slices.ContainsFunc(vary.Edits(p.parent.sent, p.sent), func(e source.Edit) bool {
			return strings.HasPrefix(e.Path.Names(), field) || strings.HasPrefix(field, e.Path.Names())
		}) {
			names = append(names, strconv.Itoa(i))
		}
	}
	return append(names, "none")
}

// noteMutation reports whether a mutant admitted another object, and keeps the difference to assert.
func (p *proposal) noteMutation(mutated proof.Observation) bool {
	admitted := func(o proof.Observation) *source.Node {
		if len(o.Exchanges) == 0 || o.Exchanges[0].Answer.Volatile.Object == nil {
			return nil
		}
		object, _ := source.FromJSON(o.Exchanges[0].Answer.Volatile.Object)
		return world.Fresh(object)
	}
	with, without := admitted(p.seen), admitted(mutated)
	if with == nil || without == nil || p.verb == remove {
		return false
	}
	for _, e := range vary.Edits(without, with) {
		// The server makes these up anew for each request.
		if text := e.Path.String() + e.Value.Compact(); !strings.Contains(text, "kube-api-access-") && !strings.Contains(text, "controller-uid") && !strings.Contains(text, "clusterIP") {
			if !slices.ContainsFunc(p.has, func(other source.Edit) bool { return slices.Equal(other.Path, e.Path) }) {
				p.has = append(p.has, e)
			}
			return true
		}
	}
	return false
}

// vary makes the next round's proposals of the most promising so far.
func (s *search) vary(last []*proposal) (next []*proposal) {
	for _, p := range last {
		if !p.valid() {
			continue
		}
		if p.parent != nil && p.seen.Observed != p.parent.seen.Observed {
			s.promise[p] += 3
		}
		s.parents = append(s.parents, p)
		// Once for each kind is enough to tell the matches apart.
		if sort := fmt.Sprint(p.sent.Ref().Kind, p.seen.Observed); !s.sorts[sort] && (p.verb == create || p.parent == nil) {
			if s.sorts[sort] = true; p.seen.Observed != proof.Admitted || s.mutates() {
				next = append(next, s.fresh(p, s.elsewhere(p))...)
			}
		}
	}

	leads := s.allLeads()
	slices.SortStableFunc(s.parents, func(a, b *proposal) int { return s.promise[b] - s.promise[a] })
	var broods [][]*proposal
	var waiting []*proposal
	for _, p := range s.parents {
		var brood []*proposal
		if len(broods) == mostParents || s.alike(p, broods) {
			waiting = append(waiting, p)
			continue
		}
		for _, lead := range leads {
			for _, object := range s.stock.Vary(p.sent, lead) {
				brood = append(brood, p.sending(object))
				brood[len(brood)-1].varied = lead.Field
			}
		}
		if brood = s.fresh(p, brood); len(brood) > 0 {
			broods = append(broods, brood)
		}
	}
	s.parents = waiting
	taken, rest := share(slices.Concat(append(broods, s.relevant(leads))...), mostProposals)
	s.backlog = rest
	return append(next, taken...)
}

// relevant is the part of the backlog that changes a field which some survivor still reads.
func (s *search) relevant(leads []vary.Lead) []*proposal {
	return slices.DeleteFunc(s.backlog, func(p *proposal) bool {
		return !slices.ContainsFunc(leads, func(lead vary.Lead) bool { return slices.Equal(lead.Field, p.varied) })
	})
}

// alike reports whether the same pod is being varied already, in another kind with the same fields.
func (s *search) alike(p *proposal, broods [][]*proposal) bool {
	if p.verb == remove || p.verb == get || p.verb == update && !s.readsOld() && p.parent != nil {
		return true
	}
	at := vary.PodSpec(p.sent)
	return at != nil && slices.ContainsFunc(broods, func(brood []*proposal) bool {
		other := brood[0].parent
		return other.verb == p.verb && slices.Equal(vary.PodSpec(other.sent), at) && other.seen.Observed == p.seen.Observed &&
			other.sent.At(at).Without(source.Keys("restartPolicy")).Equal(p.sent.At(at).Without(source.Keys("restartPolicy")))
	})
}

func (s *search) readsOld() bool {
	return slices.ContainsFunc(s.left, func(m mutants.Mutant) bool {
		text := m.Policy.At(m.Path).Compact()
		return strings.Contains(text, "oldObject") || strings.Contains(text, "oldSelf")
	})
}

// allLeads merges the leads of the survivors that are left.
func (s *search) allLeads() (all []vary.Lead) {
	for _, m := range s.left {
		for _, lead := range s.leads(m) {
			i := slices.IndexFunc(all, func(other vary.Lead) bool { return slices.Equal(other.Field, lead.Field) })
			if i < 0 {
				i, all = len(all), append(all, vary.Lead{Field: lead.Field})
			}
			for _, value := range lead.Values {
				if !slices.ContainsFunc(all[i].Values, value.Equal) {
					all[i].Values = append(all[i].Values, value)
				}
			}
		}
	}
	return all
}

// share takes up to limit proposals, evenly spread.
func share(all []*proposal, limit int) (taken, rest []*proposal) {
	for i, p := range all {
		if len(taken)*len(all) <= i*limit {
			taken = append(taken, p)
		} else {
			rest = append(rest, p)
		}
	}
	return taken, rest
}
