package pods

import (
	"slices"

	"github.com/proof-of-teeth/teeth/internal/source"
)

type action string

const (
	apply   action = "apply"
	edit    action = "edit"
	move    action = "move"
	restart action = "restart"
)

// step is one change to a running workload.
type step struct {
	action action
	// objects are what it applies, and target what it edits.
	objects []*source.Node
	target  *source.Node
	edits   []source.Edit
	// all restarts every pod, and not just the oldest.
	all bool
}

func (j *judge) readSteps(r source.Reader, s *story, objects []*source.Node) {
	rolls := false
	for _, n := range r.List("after") {
		row := r.Enter(n, "a step", string(apply), string(edit), string(move), string(restart), "set", "unset")
		next := step{action: action(row.OneKey(string(apply), string(edit), string(move), string(restart))), edits: row.Edits("set", "unset")}
		if r.Err() != nil {
			return
		}
		var err error
		switch written := n.Get(string(next.action)); next.action {
		case apply:
			next.objects, err = j.suite.Objects(written)
		case edit:
			next.target = written
		case move:
			source.Choice(row, string(move), "tag")
		case restart:
			next.all = source.Choice(row, string(restart), "one", "all") == "all"
		}
		var changed []*source.Node
		if err == nil {
			changed, err = next.changes(objects)
		}
		r.Fail(err)
		rolls = slices.ContainsFunc(changed, isDeployment)
		for _, object := range changed {
			switch {
			case object.Ref().Placed() != s.of && !object.Is("", "ConfigMap"):
				r.Fail(n.Errorf("put it in `setup`", "a step can change only the Deployment and ConfigMaps, not %s", object.Ref()))
			case s.own && !isDeployment(object) && find(objects, object.Ref()) != nil:
				r.Fail(n.Errorf("leave out `image: own`", "only the probe program can tell when an edit of %s has arrived", object.Ref()))
			}
		}
		if (len(next.edits) > 0) != (next.action == edit) || s.own && next.action == move {
			r.Fail(n.Errorf("`edit` needs `set` or `unset` and no other step takes them; only the probe's tag can move", "this step could have no effect"))
		}
		objects, s.steps = with(objects, changed), append(s.steps, next)
	}
	if s.midway && !rolls {
		r.Fail(r.Key("during").Errorf("end `after` with a change to the Deployment", "there is no rollout to stop in"))
	}
}

// changes returns the objects as the step leaves them.
func (s step) changes(objects []*source.Node) ([]*source.Node, error) {
	if s.action != edit {
		return s.objects, nil
	}
	target, err := named(objects, s.target)
	if err == nil {
		target, err = target.Apply(s.edits)
	}
	if err != nil {
		return nil, err
	}
	return []*source.Node{target}, nil
}

func find(objects []*source.Node, ref source.Ref) *source.Node {
	if i := slices.IndexFunc(objects, func(n *source.Node) bool { return n.Ref().Placed() == ref.Placed() }); i >= 0 {
		return objects[i]
	}
	return nil
}

// with is the objects, with the changed ones in the place of those of the same name.
func with(objects, changed []*source.Node) []*source.Node {
	return append(slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return find(changed, n.Ref()) != nil }), changed...)
}
