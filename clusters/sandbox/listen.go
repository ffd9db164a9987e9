package sandbox

import (
	"io"
	"net"
	"net/netip"
	"strings"

	"github.com/miekg/dns"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// listen makes the place answer each probe on a port with its own name.
func (s *site) listen(place packets.Place, port packets.Port) error {
	address := netip.AddrPortFrom(s.addresses[place], uint16(port.Number)).String()
	server := &dns.Server{Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) { _ = w.WriteMsg(s.resolve(place, query)) })}
	listener, err := within(s.networks[place], func() (_ io.Closer, err error) {
		if port.Protocol == proof.UDP {
			server.PacketConn, err = net.ListenPacket("udp4", address)
			return server.PacketConn, err
		}
		server.Listener, err = net.Listen("tcp4", address)
		return server.Listener, err
	})
	if err != nil {
		return err
	}
	s.listeners = append(s.listeners, listener)
	switch {
	case port.Number == packets.DNSPort:
		go func() { _ = server.ActivateAndServe() }()
	case port.Protocol == proof.UDP:
		go answerDatagrams(server.PacketConn, place)
	default:
		go serve(server.Listener, func(conn net.Conn) {
			if _, err := conn.Read(make([]byte, 4096)); err == nil {
				_, _ = io.WriteString(conn, string(place))
			}
		})
	}
	return nil
}

func answerDatagrams(conn net.PacketConn, place packets.Place) {
	for {
		_, from, err := conn.ReadFrom(make([]byte, 1))
		if err != nil {
			return
		}
		_, _ = conn.WriteTo([]byte(place), from)
	}
}

// resolve answers for the topology's names, and signs the answer with the place in a TXT record.
func (s *site) resolve(place packets.Place, query *dns.Msg) *dns.Msg {
	answer := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
	name := query.Question[0].Name
	if address, known := s.names[strings.ToLower(strings.TrimSuffix(name, "."))]; known {
		answer.Rcode = dns.RcodeSuccess
		answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 3600}, A: address.AsSlice()}}
	}
	answer.Extra = []dns.RR{&dns.TXT{Hdr: dns.RR_Header{Name: name, Rrtype: dns.TypeTXT, Class: dns.ClassINET}, Txt: []string{string(place)}}}
	return answer
}
