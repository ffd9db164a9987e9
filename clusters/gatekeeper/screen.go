package gatekeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Gatekeeper judges each constraint on its own, so a variant's verdict is the
// sum of what each of its constraints says. Many weakened constraints and
// templates are installed together as dry runs, and one request hears them all.

// pair is a constraint, without its action, and the template that it runs.
type pair struct {
	template   *source.Node
	constraint string
}

var action = source.Keys("spec", "enforcementAction")

func pairOf(template, constraint *source.Node) pair {
	return pair{template, constraint.Without(action).Compact()}
}

// screening is the work on one batch.
type screening struct {
	*gatekeeper
	engine.Batch
	// plain is the suite's own objects, with every constraint a dry run, and answers what the server said to them.
	plain   []*source.Node
	answers []engine.Answer
	// said holds a pair's messages for each request. A pair that could not be heard is absent.
	said map[pair][][]string
	// spoiled means that the last answers may not be those of the plain objects.
	spoiled bool
}

// seesConstraint matches CEL that reads more of a constraint than its parameters, and so could tell a copy from it.
var seesConstraint = regexp.MustCompile(`[^.\w]params\b`)

func (g *gatekeeper) Screen(ctx context.Context, batch engine.Batch, done func(int, []engine.Report, error)) error {
	s := &screening{gatekeeper: g, Batch: batch, said: map[pair][][]string{}}
	for _, object := range batch.Written {
		group := object.Ref().Group
		if group == expansions || group == constraints && effects[actionOf(object)] == "" ||
			celOf(object) != nil && seesConstraint.MatchString(object.At(celOf(object)).Compact()) {
			return nil
		}
		if group == constraints {
			object = dry(object, object.Ref().Name)
		}
		s.plain = append(s.plain, object)
	}
	if heard, err := s.hearConstraints(ctx, nil); !heard {
		return err
	}

	var weakened []*source.Node
	for _, variant := range batch.Variants {
		if !s.fits(variant) {
			continue
		}
		for _, object := range variant {
			if !slices.Contains(batch.Written, object) && !slices.Contains(weakened, object) {
				weakened = append(weakened, object)
			}
		}
	}
	copies := slices.DeleteFunc(in(constraints, weakened), func(c *source.Node) bool { return s.said[pairOf(templateOf(c, batch.Written), c)] != nil })
	if err := halving(ctx, copies, s.hearConstraints); err != nil {
		return err
	}
	for _, written := range in(templates, batch.Written) {
		own := slices.DeleteFunc(in(templates, weakened), func(t *source.Node) bool { return t.Ref() != written.Ref() })
		for bundle := range slices.Chunk(own, bundleSize(written)) {
			if err := halving(ctx, bundle, s.hearTemplates); err != nil {
				return err
			}
		}
	}
	if s.spoiled {
		if heard, err := s.hearConstraints(ctx, nil); !heard {
			return err
		}
	}
	for i, variant := range batch.Variants {
		if reports := s.sum(variant); reports != nil {
			done(i, reports, nil)
		}
	}
	return nil
}

func actionOf(constraint *source.Node) string { return cmp.Or(constraint.At(action).Text(), deny) }

// dry is the constraint as one that only logs.
func dry(constraint *source.Node, name string) *source.Node {
	edited, err := constraint.Apply([]source.Edit{
		{Path: source.Keys("metadata", "name"), Value: source.FromValue(name)}, {Path: action, Value: source.FromValue(dryrun)},
	})
	if err != nil {
		panic(err) // the server has taken the constraint that this is a mutant of
	}
	return edited
}

// fits reports whether the variant differs from the suite only in its constraints and in the entry modules of its Rego.
func (s *screening) fits(variant []*source.Node) bool {
	for _, object := range slices.Concat(variant, s.Written) {
		switch group := object.Ref().Group; {
		case slices.Contains(variant, object) && slices.Contains(s.Written, object), group == constraints:
		case group != templates || regoOf(object) == nil || celOf(object) != nil:
			return false
		default:
			entry := regoOf(object).Key("rego")
			twin := func(other *source.Node) bool {
				return other != object && other.Ref() == object.Ref() && other.Without(entry).Equal(object.Without(entry))
			}
			if !slices.ContainsFunc(slices.Concat(variant, s.Written), twin) {
				return false
			}
		}
	}
	return true
}

// halving hears the objects together, or else each half of them. One that cannot be heard alone is left to be tried for real.
func halving(ctx context.Context, objects []*source.Node, hear func(context.Context, []*source.Node) (bool, error)) error {
	if len(objects) == 0 {
		return nil
	}
	if heard, err := hear(ctx, objects); heard || err != nil || len(objects) == 1 {
		return err
	}
	if err := halving(ctx, objects[:len(objects)/2], hear); err != nil {
		return err
	}
	return halving(ctx, objects[len(objects)/2:], hear)
}

// hearConstraints hears the suite's own constraints, and copies of the weakened ones.
func (s *screening) hearConstraints(ctx context.Context, weakened []*source.Node) (bool, error) {
	own, pairs := slices.Clone(s.plain), map[string]pair{}
	for i, constraint := range slices.Concat(in(constraints, s.Written), weakened) {
		name := constraint.Ref().Name
		if !slices.Contains(s.Written, constraint) {
			name = fmt.Sprint("teeth-copy-", i)
			own = append(own, dry(constraint, name))
		}
		pairs[constraint.Ref().Kind+"/"+name] = pairOf(templateOf(constraint, s.Written), constraint)
	}
	return s.round(ctx, own, pairs, func(v record) string { return v.ConstraintKind + "/" + v.Constraint })
}

// round installs the objects, sends each request and files each violation under the pair of its key.
// It reports false if anything failed, since one template's failure silences all that share it.
func (s *screening) round(ctx context.Context, own []*source.Node, pairs map[string]pair, key func(record) string) (bool, error) {
	if err := s.Install(ctx, own, s.Others); errors.As(err, new(*world.Refusal)) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	said, sound := map[string][][]string{}, true
	for k := range pairs {
		said[k] = make([][]string, len(s.Requests))
	}
	for i, request := range s.Requests {
		h, err := s.hear(ctx, request)
		if err != nil {
			return false, err
		}
		if len(s.answers) == i {
			s.answers = append(s.answers, h.Answer)
		}
		sound = sound && h.doubt == "" && h.Code == s.answers[i].Code && h.Code < http.StatusInternalServerError
		for _, v := range h.violations {
			if sound = sound && !failure.MatchString(v.Message); said[key(v)] != nil {
				said[key(v)][i] = append(said[key(v)][i], v.Message)
			}
		}
	}
	if s.spoiled = !sound; s.spoiled {
		return false, nil
	}
	for k, p := range pairs {
		s.said[p] = said[k]
	}
	return true, nil
}

// sum is what Review would report of each request, or nil if some constraint of the variant was not heard.
func (s *screening) sum(variant []*source.Node) []engine.Report {
	if !s.fits(variant) {
		return nil
	}
	reports := make([]engine.Report, len(s.Requests))
	for _, constraint := range in(constraints, variant) {
		template, effect := templateOf(constraint, variant), effects[actionOf(constraint)]
		said := s.said[pairOf(template, constraint)]
		if said == nil || effect == "" {
			return nil
		}
		for i, messages := range said {
			for _, message := range messages {
				reports[i].Results = append(reports[i].Results, result(effect, constraint, template, message))
			}
		}
	}
	for i := range reports {
		reports[i].Reached = s.answers[i].Admitted || len(reports[i].Results) > 0
	}
	return reports
}
