package packets

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/proof-of-teeth/teeth/fixtures/probe/wire"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// Probe is one connection to try.
type Probe struct {
	From Place
	// To is the place that must answer, unless Service leads to another of its backends.
	To       Backend
	Protocol proof.Protocol
	// Service, as NAMESPACE/NAME, and ServicePort are what is dialled, if it is not To itself.
	Service     string
	ServicePort int
	// Query is the name to look up, if the port is DNSPort.
	Query string
	// Request is the HTTP method and path to send over TCP. The default is GET /.
	Request string
}

// Result is what came of a probe. Its verdict is empty if it was neither answered nor dropped by a policy.
type Result struct {
	Verdict proof.Verdict
	// Reached is the place that answered, or that the dropped packet was for.
	Reached Place
	Drop    *proof.Drop
	Flow    []byte
	// Failure says what happened instead of a verdict, and Silent that it was nothing at all.
	Failure string
	Silent  bool
	// AcrossNodes is set if the two ends are on different nodes.
	AcrossNodes bool
}

// Dropped is a plugin's report that a policy stopped a packet.
type Dropped struct {
	proof.Drop
	To   netip.Addr
	Flow []byte
}

// Line is the way of one probe.
type Line struct {
	To netip.AddrPort
	// Exchange sends from the probe's source.
	Exchange func(context.Context, wire.Request) (wire.Answer, error)
	// Places holds the address of each place, as the source sees it.
	Places map[Place]netip.Addr
}

// Limit is how long a probe waits. Both an answer and a drop come within milliseconds.
const Limit = 5 * time.Second

// Watch returns the drops of packets from an address and port, until stop is called.
type Watch func(from netip.AddrPort) (drops <-chan Dropped, stop func())

// Send sends the probe once, from the given port. Where no plugin reports drops, watch is nil. An error means that the cluster is lost.
func (p Probe) Send(ctx context.Context, line Line, port uint16, watch Watch) (Result, error) {
	from := netip.AddrPortFrom(line.Places[p.From], port)
	var drops <-chan Dropped
	if watch != nil {
		var stop func()
		drops, stop = watch(from)
		defer stop()
	}
	attempt, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	results, faults := make(chan Result, 1), make(chan error, 1)
	go func() {
		answer, err := line.Exchange(attempt, p.request(from, line.To))
		if err != nil && attempt.Err() == nil {
			faults <- err
		} else if answer.Failure != "" {
			results <- Result{Failure: answer.Failure}
		} else if place := p.answerer(answer.Received); place != "" {
			results <- Result{Verdict: proof.Connected, Reached: place}
		}
	}()
	select {
	case result := <-results:
		return result, nil
	case err := <-faults:
		return Result{}, err
	case d := <-drops:
		result := Result{Verdict: proof.Blocked, Drop: &d.Drop, Flow: d.Flow}
		for place, address := range line.Places {
			if address == d.To && result.Reached != p.To.Place {
				result.Reached = place
			}
		}
		return result, nil
	case <-attempt.Done():
		return Result{Silent: true, Failure: fmt.Sprintf("no answer came in %s, and no policy drop was reported", Limit)}, ctx.Err()
	}
}

func (p Probe) request(from, to netip.AddrPort) wire.Request {
	r := wire.Request{Network: "udp4", From: from, To: to, Send: []byte{'?'}}
	if p.To.Port == DNSPort {
		r.Send, _ = new(dns.Msg).SetQuestion(dns.Fqdn(p.Query), dns.TypeA).Pack() // a name that cannot be packed gets no answer
	}
	switch {
	case p.Protocol == proof.UDP:
	case p.To.Port == DNSPort:
		r.Network, r.Send = "tcp4", append(binary.BigEndian.AppendUint16(nil, uint16(len(r.Send))), r.Send...)
	default:
		r.Network, r.Whole = "tcp4", true
		r.Send = fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", cmp.Or(p.Request, "GET /"), to)
	}
	return r
}

// answerer is empty for silence and for a proxy's refusal, which only its flow makes a verdict.
func (p Probe) answerer(received []byte) Place {
	switch {
	case len(received) == 0, bytes.HasPrefix(received, []byte("HTTP/1.1 403")):
		return ""
	case p.To.Place == APIServer:
		return APIServer // the real one does not say its place
	case p.To.Port != DNSPort:
		return Place(received[bytes.LastIndexByte(received, '\n')+1:])
	case p.Protocol == proof.TCP:
		received = received[min(2, len(received)):]
	}
	var answer dns.Msg
	if answer.Unpack(received) != nil || answer.Rcode != dns.RcodeSuccess && answer.Rcode != dns.RcodeNameError {
		return ""
	}
	for _, record := range answer.Extra {
		if signature, ok := record.(*dns.TXT); ok {
			return Place(signature.Txt[0])
		}
	}
	return p.To.Place
}

// Draw sends the probe until it ends at its own backend. The datapath picks a
// backend by chance, so asking again for another is no retry of a verdict.
func (t Topology) Draw(p Probe, send func() (Result, error)) (Result, error) {
	const mostDraws = 1000
	for range mostDraws {
		result, err := send()
		switch {
		case err != nil, result.Verdict == "", result.Reached == p.To.Place:
			return result, err
		case !t.leadsTo(p.Service, result.Reached):
			return Result{Failure: fmt.Sprintf("it ended at %q, not at %s", result.Reached, p.To.Place)}, nil
		}
	}
	return Result{Failure: fmt.Sprintf("the Service never led to %s", p.To.Place)}, nil
}

func (t Topology) leadsTo(key string, place Place) bool {
	return slices.ContainsFunc(t.Services, func(s Service) bool {
		return s.Key() == key && slices.ContainsFunc(s.Ports, func(p ServicePort) bool {
			return slices.ContainsFunc(p.Backends, func(b Backend) bool { return b.Place == place })
		})
	})
}

// PortsOf returns the ports that a place listens on, each once.
func (t Topology) PortsOf(place Place) (ports []Port) {
	all := t.Hosts[place]
	if i := slices.IndexFunc(t.Pods, func(p Pod) bool { return p.Place() == place }); i >= 0 {
		all = t.Pods[i].Ports
	}
	for _, port := range all {
		if port.Name = ""; !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// SourcePorts tells each probe's packets from all others. The zero value is ready to use.
type SourcePorts struct{ used int }

// Next stays below the kernel's own range, and off the ports that places listen on.
func (s *SourcePorts) Next(t Topology) uint16 {
	const first, count = 11_000, 18_000
	for {
		s.used++
		port := first + s.used%count
		same := func(p Port) bool { return p.Number == port }
		taken := slices.ContainsFunc(t.Pods, func(p Pod) bool { return slices.ContainsFunc(p.Ports, same) })
		for _, ports := range t.Hosts {
			taken = taken || slices.ContainsFunc(ports, same)
		}
		if !taken {
			return uint16(port)
		}
	}
}
