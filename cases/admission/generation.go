package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// generation is what a case asserts of the objects that an engine makes for its own.
// Each is a pattern: an object meets it if it has all that the pattern has.
type generation struct {
	wanted, unwanted []*source.Node
	// nothing means that no object at all may be made, and restores that each wanted one must come back.
	nothing, restores bool
}

// yield is what a real write made an engine do.
type yield struct {
	// made is the generated objects, and restored those of them that came back after they were deleted.
	made, restored []*source.Node
}

// readGeneration returns nil for a case that asserts nothing of the kind.
func (j *judge) readGeneration(c *admissionCase, r source.Reader) *generation {
	g := &generation{restores: source.Choice(r, "restores", "true", "false") == "true"}
	for key, into := range map[string]*[]*source.Node{"generates": &g.wanted, "withholds": &g.unwanted} {
		entries := []*source.Node{r.Node.Get(key)}
		if entries[0] == nil || entries[0].Shape == source.List {
			entries = entries[0].Elements()
		}
		for _, entry := range entries {
			patterns, err := j.suite.Objects(entry)
			r.Fail(err)
			for _, pattern := range patterns {
				*into = append(*into, world.Fresh(pattern))
				j.suite.Conceal(pattern.Secrets()...)
			}
		}
	}
	g.nothing = r.Has("generates") && len(g.wanted) == 0
	key := r.Key("generates")
	if key == nil {
		key = r.Key("withholds")
	}
	switch {
	case r.Has("restores") && len(g.wanted) == 0:
		r.Fail(r.Key("restores").Errorf("list what must come back under `generates`", "`restores` has no object to delete"))
	case key == nil:
		return nil
	case r.Has("withholds") && len(g.unwanted) == 0:
		r.Fail(r.Key("withholds").Errorf("list what must not be made, or write `generates: []` for nothing at all", "an empty `withholds` checks nothing"))
	case !slices.ContainsFunc(j.engines(), func(e *engine.Engine) bool { return e.Generates }):
		r.Fail(key.Errorf("remove it, or add a policy that generates", "no engine of this suite generates objects"))
	case c.subresource != "" && c.subresource != "status" || c.verb != create && c.verb != update:
		r.Fail(key.Errorf("remove it, or change the case", "`%s` works only with create and update, and with no subresource but status", key.Text()))
	}
	return g
}

// generate makes the request again for real, sees what the engine makes of it, and puts all back.
func (t *trial) generate(ctx context.Context, r *ruling) error {
	for _, pattern := range slices.Concat(r.generation.wanted, r.generation.unwanted) {
		if _, err := t.server.World.Resource(pattern); err != nil {
			return unsendable{fmt.Errorf("%s: %w", pattern.Position(), err)}
		}
	}
	i := slices.IndexFunc(t.working(), func(g guest) bool { return g.Generates })
	if i < 0 || !r.admitted(r.response) {
		return nil
	}
	generator := t.working()[i].running.(engine.Generator)
	before, _ := t.server.World.Stored(ctx, r.object) // there is none before a create
	var written response
	generated, err := generator.Generate(ctx, func() (_ *source.Node, err error) {
		real := *r.request
		real.stored = true
		written, err = t.send(ctx, &real)
		return written.object, err
	})
	if err != nil {
		return err
	}
	r.made = generated.Objects
	for _, object := range generated.Objects {
		if r.generation.restores && slices.ContainsFunc(r.generation.wanted, meets(object)) {
			again, err := generator.Restore(ctx, object)
			if err != nil {
				return err
			}
			r.restored = append(r.restored, again)
		}
	}
	if written.object != nil {
		if err := generator.Retract(ctx, func() error { return t.server.World.Revert(ctx, written.object, before) }); err != nil {
			return err
		}
	}
	mutated := slices.IndexFunc(t.variant.Policies, func(p *source.Node) bool { return !slices.Contains(t.judge.suite.Policies, p) })
	switch {
	case t.variant.Narrow && mutated >= 0 && strings.Contains(generated.Doubt, " is invalid: "): // a mutant that makes what no server takes is unviable
		return &world.Refusal{Object: t.variant.Policies[mutated], Reason: errors.New(generated.Doubt)}
	case generated.Doubt != "":
		return unsendable{errors.New(generated.Doubt)}
	case written.object == nil:
		return unsendable{fmt.Errorf("%s cannot be written for real: %s", r.object.Ref(), written.status.Message)}
	}
	return nil
}

func meets(object *source.Node) func(pattern *source.Node) bool {
	return func(pattern *source.Node) bool { return object != nil && contains(object, pattern) }
}

// assert returns an empty detail if what was generated for all of the case's objects is as it must be.
func (g *generation) assert(rulings []ruling) (detail, diff string) {
	var all yield
	for _, r := range rulings {
		if !r.admitted(r.response) {
			return fmt.Sprintf("nothing is generated for %s, for it was %s", r.object.Ref(), r.story()), ""
		}
		all.made, all.restored = append(all.made, r.made...), append(all.restored, r.restored...)
	}
	for _, object := range all.made {
		if g.nothing || slices.ContainsFunc(g.unwanted, meets(object)) {
			return fmt.Sprintf("%s was generated, and must not be", object.Ref()), ""
		}
	}
	for _, pattern := range g.wanted {
		fits := func(object *source.Node) bool { return meets(object)(pattern) }
		if slices.ContainsFunc(all.made, fits) {
			if g.restores && !slices.ContainsFunc(all.restored, fits) {
				return fmt.Sprintf("%s did not come back after it was deleted", patternName(pattern)), ""
			}
			continue
		}
		for _, object := range all.made {
			if ref := pattern.Ref(); object.Ref().Kind == ref.Kind && (ref.Name == "" || ref.Name == object.Ref().Name) {
				return fmt.Sprintf("the generated %s differs", object.Ref()),
					source.DiffValues("expected", "generated", pattern.Redacted(), relevant(object.Redacted(), pattern))
			}
		}
		return fmt.Sprintf("no %s was generated", patternName(pattern)), ""
	}
	return "", ""
}

func patternName(pattern *source.Node) string {
	if ref := pattern.Ref(); ref.Name != "" {
		return ref.String()
	}
	return pattern.Ref().Kind
}

func (y yield) record() (generated []proof.Generated) {
	for _, object := range y.made {
		back := slices.ContainsFunc(y.restored, func(again *source.Node) bool { return again != nil && again.Ref() == object.Ref() })
		generated = append(generated, proof.Generated{Object: object.Ref().String(), Restored: back, Volatile: &proof.Payload{Object: redacted(object)}})
	}
	slices.SortFunc(generated, func(a, b proof.Generated) int { return strings.Compare(a.Object, b.Object) })
	return generated
}
