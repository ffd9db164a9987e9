package cilium

import (
	"bufio"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/cilium/cilium/api/v1/flow"
	"github.com/cilium/cilium/api/v1/observer"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// Flows hands each policy drop that Hubble reports to the probe that caused it.
type Flows struct{ waiting sync.Map }

// Watch returns the drops of packets from an address and port, until stop is called.
func (f *Flows) Watch(from netip.AddrPort) (drops <-chan packets.Dropped, stop func()) {
	channel := make(chan packets.Dropped, 1)
	f.waiting.Store(from, channel)
	return channel, func() { f.waiting.Delete(from) }
}

// Follow reads an agent's export, which may have its log mixed in.
func (f *Flows) Follow(export io.Reader, log io.Writer) {
	lines := bufio.NewScanner(export)
	for lines.Scan() {
		var event observer.ExportEvent
		if protojson.Unmarshal(lines.Bytes(), &event) != nil {
			_, _ = fmt.Fprintln(log, lines.Text())
		}
		if !byPolicy(event.GetFlow()) {
			continue
		}
		seen := event.GetFlow()
		address, _ := netip.ParseAddr(seen.GetIP().GetSource())
		port := max(seen.GetL4().GetTCP().GetSourcePort(), seen.GetL4().GetUDP().GetSourcePort())
		if channel, ok := f.waiting.Load(netip.AddrPortFrom(address, uint16(port))); ok {
			select {
			case channel.(chan packets.Dropped) <- dropped(seen, lines.Bytes()):
			default:
			}
		}
	}
	_, _ = io.Copy(log, export)
}

func dropped(f *flow.Flow, text []byte) packets.Dropped {
	d := packets.Dropped{Flow: slices.Clone(text), Drop: proof.Drop{Reason: f.GetDropReasonDesc().String(), Direction: strings.ToLower(f.GetTrafficDirection().String())}}
	d.To, _ = netip.ParseAddr(f.GetIP().GetDestination())
	if f.GetL7().GetDns() != nil {
		d.Reason = "DNS_DENIED"
	} else if f.GetL7().GetHttp() != nil {
		d.Reason = "HTTP_DENIED"
	}
	return d
}

// byPolicy leaves out packets that were dropped for any other reason, such as a Service without backends.
func byPolicy(f *flow.Flow) bool {
	reason := f.GetDropReasonDesc()
	return f.GetVerdict() == flow.Verdict_DROPPED &&
		(reason == flow.DropReason_POLICY_DENIED || reason == flow.DropReason_POLICY_DENY || f.GetL7() != nil)
}
