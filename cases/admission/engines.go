package admission

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/gatekeeper"
	"github.com/proof-of-teeth/teeth/clusters/kyverno"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// engines is every policy engine.
var engines = []*engine.Engine{
	&gatekeeper.Engine,
	&kyverno.Engine,
}

// engineOf returns the engine that installs the object, or nil.
func engineOf(object *source.Node) *engine.Engine {
	if i := slices.IndexFunc(engines, func(e *engine.Engine) bool { return e.Owns(object) }); i >= 0 {
		return engines[i]
	}
	return nil
}

func ownedByEngine(object *source.Node) bool { return engineOf(object) != nil }

// objectsOf returns the objects that the engine installs, or for nil those that none does.
func objectsOf(e *engine.Engine, objects []*source.Node) []*source.Node {
	return slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return engineOf(n) != e })
}

// enginesFor returns the engines that the objects need.
func enginesFor(objects []*source.Node) []*engine.Engine {
	return slices.DeleteFunc(slices.Clone(engines), func(e *engine.Engine) bool { return !slices.ContainsFunc(objects, e.Owns) })
}

func (j *judge) engines() []*engine.Engine {
	return enginesFor(slices.Concat(j.suite.Policies, j.suite.Setup))
}

// Programs names the engines, which a sabotage may stop.
func (j *judge) Programs() (names []string) {
	if len(j.cases) == 0 {
		return nil
	}
	for _, e := range j.engines() {
		names = append(names, e.Name)
	}
	return names
}

// checkObjects finds the faults in the policies and the setup that need no cluster to be seen.
func (j *judge) checkObjects(policies []*source.Node) error {
	objects := slices.Concat(policies, j.suite.Setup)
	for _, e := range enginesFor(objects) {
		if !slices.Contains(j.engines(), e) {
			return objectsOf(e, objects)[0].Errorf("put one of its policies under `policies` or `setup`", "this needs %s, which the suite does not start", e.Name)
		}
		if e.Check == nil {
			continue
		}
		if err := e.Check(objects); err != nil {
			return err
		}
	}
	return checkWebhooks(objectsOf(nil, objects))
}

func (j *judge) operators() []mutants.Operator {
	all := slices.Clone(operators)
	for _, e := range j.engines() {
		all = append(all, e.Operators...)
	}
	return all
}
