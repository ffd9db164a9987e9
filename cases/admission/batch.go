package admission

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The server reloads policies once a second, so trying mutants one at a time
// is mostly waiting. A batch installs copies of many at once. Whatever it
// cannot judge just as the mutant itself would be judged is tried alone.

// entry is a variant in a batch.
type entry struct {
	*trial
	done func(cases.Outcome)
	// settled is set once done has been called.
	settled bool
}

func (e *entry) settle(outcome cases.Outcome) {
	e.settled = true
	e.done(outcome)
}

// errInterference means that one copy's failure has refused a request that was meant for others.
var errInterference = errors.New("the copies of mutants are in each other's way")

// seesSwitch matches an expression that could tell a request for copies from an ordinary one.
var seesSwitch = regexp.MustCompile(`\bextra\b`)

func (s *session) TryAll(ctx context.Context, variants []cases.Variant, done func(int, cases.Outcome)) error {
	if len(s.guests) > 0 {
		return s.tryWithEngines(ctx, variants, done)
	}
	batchable := !slices.ContainsFunc(s.objects(s.judge.suite.Policies), func(object *source.Node) bool {
		return object.Is(world.AdmissionGroup, validating) && object.Get("spec", "validations") == nil ||
			slices.ContainsFunc(expressions(object), func(e expression) bool {
				return world.Intercepts(object) && seesSwitch.MatchString(object.At(e.at).Text())
			})
	})
	var all, validators, mutators []*entry
	for i, variant := range variants {
		e := &entry{trial: s.newTrial(variant), done: func(outcome cases.Outcome) { done(i, outcome) }}
		only := func(kind string) bool {
			return !slices.ContainsFunc(s.changed(variant), func(p *source.Node) bool { return !p.Is(world.AdmissionGroup, kind, kind+"Binding") })
		}
		switch all = append(all, e); {
		case !variant.Narrow || !batchable: // a sabotage is always installed as its author wrote it
		case only(validating):
			validators = append(validators, e)
		case only(mutating):
			mutators = append(mutators, e)
		}
	}
	bound, cancel := s.server.Bind(ctx)
	defer cancel()
	if err := errors.Join(s.screen(bound, validators), s.standIn(bound, mutators)); err != nil {
		if err = s.fault(err, nil); !cases.Recoverable(err) {
			return err
		}
	}
	for _, e := range all {
		if !e.settled {
			if err := cases.TryEach(ctx, s, []cases.Variant{e.variant}, func(_ int, outcome cases.Outcome) { e.settle(outcome) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuseUnviable settles those of the entries whose own policies the server would not take, and reports whether there were any.
func (s *session) refuseUnviable(ctx context.Context, entries []*entry) (found bool, err error) {
	for _, e := range entries {
		for _, policy := range e.variant.Policies {
			if e.settled || slices.Contains(s.judge.suite.Policies, policy) {
				continue
			}
			if err := s.server.World.Check(ctx, policy); errors.As(err, new(*world.Refusal)) {
				found = true
				e.settle(cases.Outcome{Err: cases.Refuse(err)})
			} else if err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// without is the suite's world without its policies and bindings of one kind.
func (s *session) without(kind string) []*source.Node {
	return slices.DeleteFunc(s.objects(s.judge.suite.Policies), func(n *source.Node) bool { return n.Is(world.AdmissionGroup, kind, kind+"Binding") })
}
