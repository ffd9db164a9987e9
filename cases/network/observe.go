package network

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// passage is what the legs of a route did. At most one of wrong and unknown is set.
type passage struct {
	probes []proof.Probe
	// wrong says how the route missed its expectation, and unknown why that cannot be told.
	wrong, unknown string
}

// observe judges the case once. An error means that the cluster is lost.
func (t *trial) observe(ctx context.Context, c *networkCase) (proof.Observation, error) {
	var probes []proof.Probe
	var causes []proof.Note
	var wrong, unknown []string
	for _, r := range c.routes {
		p, err := t.travel(ctx, r, c.table)
		if err != nil {
			return proof.Observation{}, err
		}
		probes = append(probes, p.probes...)
		if p.unknown != "" {
			unknown = append(unknown, fmt.Sprintf("%s cannot be judged: %s", r, p.unknown))
		}
		if p.wrong != "" {
			wrong = append(wrong, fmt.Sprintf("%s: expected %s, but %s", r, r.expect, p.wrong))
			causes = t.addCauses(causes, r)
		}
	}
	o := c.conclude(wrong, unknown)
	o.Probes, o.Causes = probes, causes
	return o, nil
}

// conclude judges a case by the routes that missed their expectation, and those that could not be told.
func (c *networkCase) conclude(wrong, unknown []string) proof.Observation {
	o := proof.Observation{Case: c.Name, Status: proof.Passed, Observed: c.Expect, Detail: listed(slices.Concat(wrong, unknown))}
	switch {
	case len(wrong) > 0 && c.table:
		o.Status, o.Observed = proof.Failed, proof.Different
	case len(wrong) > 0:
		o.Status, o.Observed = proof.Failed, opposite[c.Expect]
	case len(unknown) > 0:
		o.Status, o.Observed = proof.CaseError, ""
	}
	return o
}

func listed(lines []string) string {
	const mostListed = 10
	if len(lines) > mostListed {
		lines = append(lines[:mostListed], fmt.Sprintf("and %d more pairs", len(lines)-mostListed))
	}
	return strings.Join(lines, "\n")
}

// travel sends the route's probes. It connects only if all of them do, and is
// blocked only if every backend is: a failed look-up alone blocks no address.
func (t *trial) travel(ctx context.Context, r route, grid bool) (passage, error) {
	p := passage{unknown: r.fault}
	lookupBlocked := false
	for _, l := range r.legs {
		control := t.controls[t.plugin][l.Probe]
		var result packets.Result
		if control.Verdict == proof.Connected {
			var err error
			if result, err = t.box.Probe(ctx, t.plugin, l.Probe); err != nil {
				return p, err
			}
		}
		record := l.record(r, grid, result)
		record.Control, record.Volatile.SecondsToEnforce = control.Verdict, t.took.Seconds()
		p.probes = append(p.probes, record)
		switch {
		case control.Verdict != proof.Connected:
			p.unknown = "it does not connect even with no policy in place: " + control.Failure + t.listening(l.To.Place)
		case result.Verdict == "":
			p.unknown = result.Failure
		case l.lookup && r.expect == proof.Blocked:
			lookupBlocked = result.Verdict == proof.Blocked
		case result.Verdict != r.expect && p.wrong == "":
			p.wrong = t.story(r, l, result, lookupBlocked)
		}
	}
	if p.unknown != "" {
		p.wrong = ""
	}
	return p, nil
}

func (t *trial) listening(place packets.Place) string {
	w := t.atlas.at(place)
	if w == nil {
		return ""
	}
	var ports []string
	for _, port := range w.Ports {
		ports = append(ports, fmt.Sprintf("%d/%s", port.Number, port.Protocol))
	}
	return fmt.Sprintf("; %s is listening only on the `ports` that its containers declare: %v", place, ports)
}

func (t *trial) story(r route, l leg, result packets.Result, lookupBlocked bool) string {
	what := "it"
	if l.lookup {
		what = "the look-up of " + l.Query
	} else if r.to.service != nil {
		what = "the way to " + string(l.To.Place)
	}
	switch {
	case result.Drop != nil:
		return fmt.Sprintf("%s was blocked at %s (%s)", what, result.Drop.Direction, result.Drop.Reason)
	case !t.enforces[t.plugin]:
		return "it connected: the policies are accepted, not enforced, for no network plugin acts on them"
	case lookupBlocked:
		return "only the look-up was blocked, and the address behind the name connected"
	}
	return what + " connected"
}

func (l leg) record(r route, grid bool, result packets.Result) proof.Probe {
	probe := proof.Probe{
		From: r.from.label, To: r.to.label, Port: r.port.Number, Protocol: l.Protocol, Expected: r.expect, Grid: grid,
		Observed: result.Verdict, Drop: result.Drop, Request: l.Request, AcrossNodes: result.AcrossNodes,
		Volatile: &proof.ProbeRun{Flow: result.Flow},
	}
	if l.lookup {
		probe.To, probe.Port, probe.Expected, probe.Grid = "Service/"+clusterDNS, packets.DNSPort, "", false
	}
	if string(l.To.Place) != probe.To {
		probe.Backend = string(l.To.Place)
	}
	if l.To.Port == packets.DNSPort {
		probe.Query = l.Query
	}
	return probe
}
