package admission

import (
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission/vary"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// offence is a create case, as its object before and after its edits.
type offence struct {
	base, edited *source.Node
	row          *source.Node
}

// way sends an offence in another form. It returns the keys that say how, or nil if it cannot.
type way struct {
	name, phrase string
	send         func(offence) *source.Node
}

func ways() []way {
	all := []way{
		{"init", "in an init container", func(o offence) *source.Node { return o.beforehand(nil) }},
		{"sidecar", "in a sidecar", func(o offence) *source.Node { return o.beforehand(source.FromValue("Always")) }},
		{"ephemeral", "in an ephemeral container", offence.debugging},
		{"update", "by an update", offence.updating},
	}
	for i, verdict := range []proof.Verdict{proof.Audited, proof.Warned, proof.Denied} {
		phase := string(proof.Phases[i])
		all = append(all, way{phase, "in the " + phase + " phase", func(o offence) *source.Node {
			return cases.Row(string(create), o.edited, "phase", phase, "expect", string(verdict))
		}})
	}
	for _, w := range vary.Workloads {
		all = append(all, way{w.Kind, "as " + article(w.Kind), func(o offence) *source.Node {
			if vary.PodSpec(o.edited) == nil {
				return nil
			}
			return cases.Row(string(create), w.From(o.edited))
		}})
	}
	return all
}

// usualWorkloads is what `also: workloads` stands for.
var usualWorkloads = []string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}

// expand returns a case for each of the ways that `also` names.
func expand(r source.Reader, objects func(*source.Node) ([]*source.Node, error)) (rows []*source.Node) {
	if len(r.Words("also")) == 0 {
		return nil
	}
	o := readOffence(r, objects)
	known := []string{"workloads"}
	for _, w := range ways() {
		known = append(known, w.name)
	}
	for _, word := range r.Words("also") {
		if !slices.Contains(known, word.Text()) {
			r.Fail(word.Errorf(source.Choose(word.Text(), known), "`also` knows no way called %q", word.Text()))
		}
		for _, w := range ways() {
			if r.Err() != nil || w.name == o.edited.Ref().Kind || w.name != word.Text() && (word.Text() != "workloads" || !slices.Contains(usualWorkloads, w.name)) {
				continue
			}
			keys := w.send(o)
			if keys == nil {
				r.Fail(word.Errorf("remove it; containers and kinds can vary only for a workload, and a container only if the case changes one", "this case cannot be sent %s", w.phrase))
				return nil
			}
			row := r.Node.Without(source.Keys(string(create)), source.Keys("set"), source.Keys("unset"), source.Keys("also"))
			row, _ = row.Set(source.Keys("name"), source.FromValue(r.Text("name")+", "+w.phrase))
			for _, f := range keys.Fields {
				row = row.Without(source.Keys(f.Key.Text()))
			}
			row.Fields = append(row.Fields, keys.PlacedAt(word).Fields...)
			rows = append(rows, row)
		}
	}
	return rows
}

func readOffence(r source.Reader, objects func(*source.Node) ([]*source.Node, error)) (o offence) {
	for _, key := range []string{"has", "lacks", "generates", "withholds", "metrics"} {
		if r.Has(key) || !r.Has(string(create)) {
			r.Fail(r.Key("also").Errorf("write the other forms as cases of their own", "`also` works only with `create`, and where the verdict is all that is asserted"))
		}
	}
	edits := r.Edits("set", "unset")
	if r.Err() != nil {
		return o
	}
	found, err := objects(r.Node.Get(string(create)))
	if err == nil && len(found) != 1 {
		err = r.Key("also").Errorf("name one as FILE#Kind/name", "`also` needs a case with one object")
	}
	if err == nil {
		o.base, o.row = world.Fresh(found[0]), r.Node
		o.edited, err = o.base.Apply(edits)
	}
	r.Fail(err)
	return o
}

// split returns the edited object with its containers as they were, and the first container that the edits changed.
func (o offence) split() (rest, container *source.Node) {
	spec := vary.PodSpec(o.edited)
	if spec == nil {
		return nil, nil
	}
	were := o.base.At(spec.Key("containers"))
	for _, container := range o.edited.At(spec.Key("containers")).Elements() {
		if !slices.ContainsFunc(were.Elements(), container.Equal) {
			rest, _ = o.edited.Set(spec.Key("containers"), were)
			container, _ = container.Set(source.Keys("name"), source.FromValue("extra"))
			return rest, container
		}
	}
	return nil, nil
}

// beforehand moves the container among the init containers, where only one that restarts may have probes.
func (o offence) beforehand(restartPolicy *source.Node) *source.Node {
	rest, container := o.split()
	if container == nil {
		return nil
	}
	if restartPolicy == nil {
		container = stripped(container)
	} else {
		container, _ = container.Set(source.Keys("restartPolicy"), restartPolicy)
	}
	list := vary.PodSpec(rest).Key("initContainers")
	rest, _ = rest.Set(list.Index(len(rest.At(list).Elements())), container)
	return cases.Row(string(create), rest)
}

func (o offence) debugging() *source.Node {
	rest, container := o.split()
	if container == nil {
		return nil
	}
	return cases.Row(string(update), vary.Workloads[0].From(rest), "subresource", "ephemeralcontainers",
		"set", cases.Row("spec.ephemeralContainers[0]", stripped(container, "ports", "resources")))
}

// updating edits a Deployment in the place of a Pod, which takes almost no update.
func (o offence) updating() *source.Node {
	for _, key := range []string{"name", "namespace"} {
		if value := o.edited.Get("metadata", key); value != nil {
			o.base, _ = o.base.Set(source.Keys("metadata", key), value)
		}
	}
	if !o.base.Is("", "Pod") {
		return cases.Row(string(update), o.base, "set", o.row.Get("set"), "unset", o.row.Get("unset"))
	}
	return cases.Row(string(update), vary.Workloads[1].From(o.base), "set", cases.Row("spec.template", vary.Workloads[1].From(o.edited).Get("spec", "template")))
}
