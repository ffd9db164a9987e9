package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"

	"github.com/proof-of-teeth/teeth/internal/proof"
)

// probeLimit is only ever reached by a fault: both an answer and a drop come within milliseconds.
const probeLimit = 5 * time.Second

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
}

// Result is what came of a probe. Its verdict is empty if it was neither answered nor dropped by a policy.
type Result struct {
	Verdict proof.Verdict
	// Reached is the place that answered, or that the dropped packet was for.
	Reached Place
	Drop    *proof.Drop
	Flow    []byte
	// Failure says what happened instead of a verdict.
	Failure string
}

func (s *site) probe(ctx context.Context, p Probe, to netip.AddrPort) (Result, error) {
	from := s.places[p.From]
	local := netip.AddrPortFrom(from.address, s.nextPort())
	var drops <-chan drop
	if s.agent != nil {
		var stop func()
		drops, stop = s.agent.flows.watch(local)
		defer stop()
	}
	attempt, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	answers := make(chan Result, 1)
	go func() {
		place, err := ask(attempt, from.network, p, local, to)
		switch {
		case err == nil:
			answers <- Result{Verdict: proof.Connected, Reached: place}
		case errors.Is(err, syscall.ECONNREFUSED):
			answers <- Result{Failure: "nothing listens there"}
		case errors.Is(err, errRefusedQuery), attempt.Err() != nil:
		default:
			cause := errors.Unwrap(err) // without the addresses, which differ from run to run
			answers <- Result{Failure: fmt.Sprint(cmp.Or(cause, err))}
		}
	}()
	select {
	case result := <-answers:
		return result, nil
	case d := <-drops:
		return s.blocked(d), nil
	case <-attempt.Done():
		return Result{Failure: fmt.Sprintf("no answer came in %s, and Cilium reported no policy drop", probeLimit)}, ctx.Err()
	}
}

// nextPort stays below the kernel's own range, and off the ports that places listen on.
func (s *site) nextPort() uint16 {
	const first, count = 10_000, 22_000
	for {
		s.sourcePort++
		port, taken := first+s.sourcePort%count, false
		for _, at := range s.places {
			taken = taken || slices.ContainsFunc(at.ports, func(p Port) bool { return p.Number == port })
		}
		if !taken {
			return uint16(port)
		}
	}
}

func (s *site) blocked(d drop) Result {
	result := Result{Verdict: proof.Blocked, Flow: d.text, Drop: &proof.Drop{
		Reason: d.GetDropReasonDesc().String(), Direction: strings.ToLower(d.GetTrafficDirection().String()),
	}}
	if d.GetL7().GetDns() != nil {
		result.Drop.Reason = "DNS_DENIED"
	}
	for place, at := range s.places {
		if at.address.String() == d.GetIP().GetDestination() {
			result.Reached = place
		}
	}
	return result
}

// errRefusedQuery is the DNS proxy's answer to a name that it does not allow. Only its flow makes that a verdict.
var errRefusedQuery = errors.New("the query was refused")

// ask sends one probe, and returns who answered.
func ask(ctx context.Context, ns network, p Probe, from, to netip.AddrPort) (Place, error) {
	dialer, transport := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(from)}, "tcp4"
	if p.Protocol == proof.UDP {
		dialer.LocalAddr, transport = net.UDPAddrFromAddrPort(from), "udp4"
	}
	conn, err := within(ns, func() (net.Conn, error) { return dialer.DialContext(ctx, transport, to.String()) })
	if err != nil {
		return "", err
	}
	if stream, ok := conn.(*net.TCPConn); ok {
		_ = stream.SetLinger(0) // no TIME_WAIT, so that the port can come round again
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if p.To.Port == DNSPort {
		return query(&dns.Conn{Conn: conn}, p.Query)
	}
	if _, err := conn.Write([]byte{'?'}); err != nil {
		return "", err
	}
	answer := make([]byte, 512)
	n, err := conn.Read(answer)
	return Place(answer[:n]), err
}

func query(conn *dns.Conn, name string) (Place, error) {
	if err := conn.WriteMsg(new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.TypeA)); err != nil {
		return "", err
	}
	answer, err := conn.ReadMsg()
	if err != nil {
		return "", err
	}
	for _, record := range answer.Extra {
		if signature, ok := record.(*dns.TXT); ok {
			return Place(signature.Txt[0]), nil
		}
	}
	return "", errRefusedQuery
}
