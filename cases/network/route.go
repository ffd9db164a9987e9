package network

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// route is one source and one port of one target.
type route struct {
	from, to end
	port     packets.Port
	expect   proof.Verdict
	// legs are the probes that make it up: a look-up if it has a name, then one for each backend.
	legs []leg
	// fault is why the route cannot be probed at all.
	fault string
}

type leg struct {
	packets.Probe
	lookup bool
}

func (r route) String() string {
	return r.from.label + " -> " + proof.Probe{To: r.to.label, Port: r.port.Number, Protocol: r.port.Protocol}.Target()
}

func (a *atlas) readConnect(r source.Reader, expect proof.Verdict) []route {
	r.Require("from", "NAMESPACE/NAME")
	r.Require("to", "NAMESPACE/NAME")
	_, target, query := r.Text("from"), r.Text("to"), r.Text("query")
	port, transport := r.Text("port"), source.Choice(r, "protocol", proof.TCP, proof.UDP)
	if r.Err() != nil {
		return nil
	}
	from, err := a.source(r.Node.Get("from"))
	r.Fail(err)
	to, err := a.end(r.Node.Get("to"), target, r.Node.Get("address"))
	if r.Fail(err); r.Err() != nil {
		return nil
	}
	ports, err := to.choosePorts(cmp.Or(r.Node.Get("port"), r.Node), port, transport)
	r.Fail(err)
	switch {
	case err != nil:
	case len(ports) > 1:
		r.Fail(r.Node.Errorf(fmt.Sprintf("add `port: %d`", ports[0].Number), "%s has several ports", to.label))
	case query != "" && ports[0].Number != packets.DNSPort:
		r.Fail(r.Key("query").Errorf("remove it, or probe port 53", "`query` works only with DNS"))
	case r.Has("address") && (to.name == "" || to.service != nil):
		r.Fail(r.Key("address").Errorf("remove it", "`address` works only where `to` is an outside name"))
	case r.Has("request") && (!httpRequest.MatchString(r.Text("request")) || ports[0].Protocol != proof.TCP || ports[0].Number == packets.DNSPort):
		r.Fail(r.Key("request").Errorf("write it like `GET /orders`, for a TCP port other than 53", "this is no HTTP request that can be sent"))
	case !crosses(from, to):
		r.Fail(r.Key("to").Errorf("put a pod at one end, and something else at the other", "no network policy applies between %s and %s", from.label, to.label))
	}
	if r.Err() != nil {
		return nil
	}
	only := a.route(from, to, ports[0], query, expect)
	for i, l := range only.legs {
		if !l.lookup {
			only.legs[i].Request = r.Text("request")
		}
	}
	return []route{only}
}

// httpRequest leaves out HEAD, whose answer does not say who gave it.
var httpRequest = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE|OPTIONS) /\S*$`)

// crosses reports whether a policy could come between the two.
func crosses(from, to end) bool {
	return from.place != to.place && (!from.host || !to.host && to.service == nil)
}

// choosePorts returns the port that is written, or if none is, all that the end has.
func (e end) choosePorts(n *source.Node, written string, transport proof.Protocol) ([]packets.Port, error) {
	if number, err := strconv.Atoi(written); err == nil {
		if number < 1 || number > 65535 {
			return nil, n.Errorf("give a number from 1 to 65535", "there is no port %d", number)
		}
		return []packets.Port{{Number: number, Protocol: cmp.Or(transport, proof.TCP)}}, nil
	}
	var names []string
	var ports []packets.Port
	for _, p := range e.ports {
		if p.Name != "" {
			names = append(names, p.Name)
		}
		if (written == "" || p.Name == written) && (transport == "" || p.Protocol == transport) {
			ports = append(ports, p)
		}
	}
	switch {
	case len(ports) > 0:
		return ports, nil
	case written == "" || len(names) == 0:
		return nil, n.Errorf("give the port as a number", "%s has no port to go by", e.label)
	case slices.Contains(names, written):
		return nil, n.Errorf("leave the protocol out", "the port %s of %s is not %s", written, e.label, transport)
	}
	return nil, n.Errorf(source.Choose(written, names), "%s has no port named %q", e.label, written)
}

func (a *atlas) route(from, to end, port packets.Port, query string, expect proof.Verdict) route {
	r := route{from: from, to: to, port: port, expect: expect}
	if to.name != "" {
		i := slices.IndexFunc(a.services, func(s packets.Service) bool { return s.Key() == clusterDNS })
		lookup := a.route(from, serviceEnd(&a.services[i]), packets.Port{Number: packets.DNSPort, Protocol: proof.UDP}, to.name, expect)
		if r.fault = lookup.fault; from.host {
			r.fault = "only a pod can look a name up"
		}
		for _, l := range lookup.legs {
			r.legs = append(r.legs, leg{l.Probe, true})
		}
	}
	probe := packets.Probe{From: from.place, To: packets.Backend{Place: to.place, Port: port.Number}, Protocol: port.Protocol, Query: cmp.Or(query, apiService.DNSName())}
	if to.host {
		a.hosts[to.place] = append(a.hosts[to.place], port)
	}
	if to.service == nil {
		r.legs = append(r.legs, leg{Probe: probe})
		return r
	}
	probe.Service, probe.ServicePort = to.service.Key(), port.Number
	lookups := len(r.legs)
	for _, p := range to.service.Ports {
		for _, probe.To = range p.Backends {
			if p.Number == port.Number && p.Protocol == port.Protocol && probe.To.Place != from.place {
				r.legs = append(r.legs, leg{Probe: probe})
			}
		}
	}
	if len(r.legs) == lookups {
		r.fault = fmt.Sprintf("nothing listens there: %s leads to no other pod on %s port %d", to.label, port.Protocol, port.Number)
	}
	return r
}
