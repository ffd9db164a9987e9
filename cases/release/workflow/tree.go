package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Tree is a YAML value whose texts may hold expressions. A nil Tree is an absent one.
type Tree struct {
	Node     *source.Node
	literal  expression.Value
	template *expression.Template
	children []*Tree
}

// Literal is a node's value as GitHub reads it, to which `yes` and `on` are text.
func Literal(n *source.Node) expression.Value {
	switch n.Shape {
	case source.Map:
		object := &expression.Object{}
		for _, f := range n.Fields {
			object.Set(f.Key.Text(), Literal(f.Value))
		}
		return object
	case source.List:
		array := &expression.Array{}
		for _, item := range n.Items {
			array.Items = append(array.Items, Literal(item))
		}
		return array
	case source.Scalar:
	}
	switch v := n.Value().(type) {
	case nil:
		return expression.Null{}
	case int64:
		return expression.Number(v)
	case float64:
		return expression.Number(v)
	case bool:
		if strings.EqualFold(n.Text(), "true") || strings.EqualFold(n.Text(), "false") {
			return expression.Bool(v)
		}
	}
	return expression.String(n.Text())
}

// Evaluate gives the tree's value, and the first fault of an expression in it.
func (t *Tree) Evaluate(scope *expression.Scope) (expression.Value, error) {
	switch {
	case t == nil:
		return expression.Null{}, nil
	case t.template != nil:
		return scope.Value(t.template)
	case t.literal != nil:
		return t.literal, nil
	}
	var fault error
	array, object := &expression.Array{}, &expression.Object{}
	for i, child := range t.children {
		v, err := child.Evaluate(scope)
		if fault = cmp.Or(fault, err); t.Node.Shape == source.List {
			array.Items = append(array.Items, v)
		} else {
			object.Set(t.Node.Fields[i].Key.Text(), v)
		}
	}
	if t.Node.Shape == source.List {
		return array, fault
	}
	return object, fault
}

// Looks reports whether an expression in the tree reads a path that passes the test.
func (t *Tree) Looks(at func(path string) bool) bool {
	return t != nil && (t.template.Looks(at) || slices.ContainsFunc(t.children, func(child *Tree) bool { return child.Looks(at) }))
}

// Results reports whether a path holds how another job or a step ended. The
// job's own status does not count, since a step can only worsen it.
func Results(path string) bool {
	parts := strings.Split(path, ".")
	return (parts[0] == "needs" || parts[0] == "steps") && (len(parts) < 3 || parts[2] != "outputs")
}

// Outcomes is Results, and the status functions that are true when something has gone wrong.
func Outcomes(path string) bool { return Results(path) || path == "failure()" || path == "cancelled()" }

// Handed reports whether the step is given results to look at.
func (s *Step) Handed() bool {
	handed := s.Job.handed()
	return s.Run.Looks(handed) || s.With.Looks(handed) || s.Env.Looks(handed) || s.Run != nil && s.Job.Env.Looks(handed)
}

// Guarded reports whether results decide if the step runs.
func (s *Step) Guarded() bool { return s.If.Looks(Outcomes) || s.If.Looks(s.Job.handed()) }

// Handed reports whether the job passes results to the workflow that it calls.
func (j *Job) Handed() bool { return j.With.Looks(j.handed()) }

// handed is Results, and the inputs and variables that carry some into the job.
func (j *Job) handed() func(path string) bool {
	caller := j.Workflow.Caller
	inputs := caller != nil && caller.Handed()
	direct := func(path string) bool { return Results(path) || inputs && strings.HasPrefix(path, "inputs") }
	env := j.Env.Looks(direct)
	return func(path string) bool { return direct(path) || env && strings.HasPrefix(path, "env") }
}

// Watches reports whether the job can run after one before it has gone wrong.
func (j *Job) Watches() bool {
	if caller := j.Workflow.Caller; caller != nil && caller.Watches() {
		return true
	}
	return len(j.Needs) > 0 && (j.If.CallsStatus() || j.If.Looks(Results))
}
