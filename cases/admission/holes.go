package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission/vary"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// detour is a denied request in another form.
type detour struct {
	*proposal
	of, way string
	// control shows, by being denied, that the offence came along. It may be nil.
	control *proposal
}

func (j *judge) Holes(ctx context.Context, fleet *clusters.Fleet) (holes []cases.Hole, err error) {
	var detours []detour
	var all []*proposal
	for _, c := range j.cases {
		for _, p := range c.proposals(j.suite) {
			if c.Expect != proof.Denied || vary.PodSpec(p.sent) == nil || p.subresource != "" || c.verb == remove || c.verb == get || len(c.objects) > 1 {
				continue
			}
			for _, d := range j.detours(p) {
				d.of = c.Name
				detours, all = append(detours, d), append(all, d.proposal)
				if d.control != nil {
					all = append(all, d.control)
				}
			}
		}
	}
	if err := j.survey(ctx, fleet, all, nil, nil); err != nil {
		return nil, err
	}
	for _, d := range detours {
		if d.seen.Observed != proof.Admitted || d.control != nil && d.control.seen.Observed != proof.Denied {
			continue
		}
		// Other kinds are one hole.
		if last := len(holes) - 1; last >= 0 && holes[last].Case == d.of && strings.HasPrefix(d.way, "as ") && strings.HasPrefix(holes[last].Way, "as ") {
			holes[last].Way += ", " + strings.TrimPrefix(d.way, "as ")
			continue
		}
		holes = append(holes, cases.Hole{Case: d.of, Way: d.way, Row: d.row(fmt.Sprintf("%s, also %s", d.of, d.way), proof.Denied)})
	}
	return holes, nil
}

func (j *judge) detours(p *proposal) (all []detour) {
	create := func(object *source.Node) *proposal { return (&proposal{verb: create, as: p.as}).sending(object) }
	for _, w := range vary.Workloads {
		if converted := w.From(p.sent); w.Kind != p.sent.Ref().Kind {
			// Back in its own kind it must still be denied, or the offence was lost on the way.
			own := slices.IndexFunc(vary.Workloads, func(w vary.Workload) bool { return w.Kind == p.sent.Ref().Kind })
			all = append(all, detour{proposal: create(converted), way: "as " + article(w.Kind), control: create(vary.Workloads[own].From(converted))})
		}
	}
	clean := j.admittedLike(p.sent)
	if clean == nil {
		return all
	}
	with := func(at source.Path, value *source.Node) *proposal {
		object, _ := clean.sent.Set(at, value)
		return clean.sending(object)
	}
	spec := vary.PodSpec(clean.sent)
	appended := func(list string, container *source.Node) *proposal {
		return with(spec.Key(list).Index(len(clean.sent.At(spec.Key(list)).Elements())), container)
	}
	for _, container := range p.sent.At(spec.Key("containers")).Elements() {
		if slices.ContainsFunc(clean.sent.At(spec.Key("containers")).Elements(), container.Equal) {
			continue
		}
		init, debug := stripped(container), stripped(container, "ports", "resources")
		all = append(all, detour{proposal: appended("initContainers", init), way: "in an init container", control: appended("containers", keeping(init, clean.sent, spec))})
		if clean.sent.Is("", "Pod") {
			all = append(all, detour{proposal: throughDebugging(p, clean.sent, container), way: "in an ephemeral container",
				control: appended("containers", keeping(debug, clean.sent, spec, "resources"))})
		}
	}
	if scaled := throughScale(p, clean.sent); scaled != nil {
		all = append(all, detour{proposal: scaled, way: "through `scale`", control: with(source.Keys("spec", "replicas"), p.sent.Get("spec", "replicas"))})
	}
	return all
}

// keeping gives a stripped container the admitted one's probes and other fields, so that their lack is not taken for the offence.
func keeping(container, admitted *source.Node, spec source.Path, more ...string) *source.Node {
	for _, key := range append(more, "livenessProbe", "readinessProbe", "startupProbe", "lifecycle") {
		if value := admitted.At(spec.Key("containers").Index(0).Key(key)); value != nil {
			container, _ = container.Set(source.Keys(key), value)
		}
	}
	return container
}

// admittedLike finds an admitted request for the same kind, in the same namespace if there is one.
func (j *judge) admittedLike(object *source.Node) (found *proposal) {
	for _, c := range j.cases {
		for _, p := range c.proposals(j.suite) {
			if c.Expect != proof.Admitted || c.verb != create || p.sent.Ref().Kind != object.Ref().Kind || p.sent.Ref().Placed().Namespace != object.Ref().Placed().Namespace {
				continue
			}
			if found == nil || len(vary.Edits(p.sent, object)) < len(vary.Edits(found.sent, object)) {
				found = p
			}
		}
	}
	return found
}
