package gatekeeper

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/engine"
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
	// said holds a pair's violations for each request. A pair that could not be heard is absent.
	said map[pair][][]record
	// spoiled means that the last answers may not be those of the plain objects.
	spoiled bool
}

var (
	readsExtra      = regexp.MustCompile(`\bextra\b`)
	readsConstraint = regexp.MustCompile(`(^|[^.\w])params\b`)
)

// seesBatch reports whether the object could tell a batch from the real thing:
// by the user's extra attributes, or in CEL by more of a constraint than its parameters.
func seesBatch(object *source.Node) (sees bool) {
	object.Without(source.Keys("metadata"), source.Keys("spec", "crd")).Walk(func(at source.Path, n *source.Node) {
		isCEL := len(at) > 0 && at[len(at)-1].Name() != "rego" && celOf(object) != nil
		sees = sees || readsExtra.MatchString(n.Text()) || isCEL && readsConstraint.MatchString(n.Text())
	})
	return sees
}

func (g *gatekeeper) Screen(ctx context.Context, batch engine.Batch, done func(int, []engine.Report, error)) error {
	s := &screening{gatekeeper: g, Batch: batch, said: map[pair][][]record{}}
	for _, object := range batch.Written {
		group := object.Ref().Group
		if group == expansions || group == constraints && effects[actionOf(object)] == "" || seesBatch(object) {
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
		for i, violations := range said {
			for _, v := range violations {
				// The failure may be that of a constraint which the variant lacks.
				if v.failed() && !slices.Equal(in(constraints, variant), in(constraints, s.Written)) {
					return nil
				}
				reports[i].Results = append(reports[i].Results, v.result(effect, constraint, template))
			}
		}
	}
	for i := range reports {
		reports[i].Reached = s.answers[i].Admitted || len(reports[i].Results) > 0
	}
	return reports
}
