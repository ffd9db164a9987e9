package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync"

	"github.com/cilium/cilium/api/v1/flow"
	"github.com/cilium/cilium/api/v1/observer"
	"google.golang.org/protobuf/encoding/protojson"
)

// flows hands each policy drop that Hubble reports to the probe that caused it.
type flows struct{ waiting sync.Map }

// drop is a flow, and its text as Hubble wrote it.
type drop struct {
	*flow.Flow
	text []byte
}

// watch returns the drops of packets from an address and port, until stop is called.
func (f *flows) watch(from netip.AddrPort) (drops <-chan drop, stop func()) {
	channel := make(chan drop, 1)
	f.waiting.Store(from, channel)
	return channel, func() { f.waiting.Delete(from) }
}

// follow reads the agent's output, in which flows and its log are mixed.
func (f *flows) follow(export io.Reader, log io.Writer) {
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
			case channel.(chan drop) <- drop{seen, slices.Clone(lines.Bytes())}:
			default:
			}
		}
	}
	_, _ = io.Copy(log, export)
}

// byPolicy leaves out packets that were dropped for any other reason, such as a Service without backends.
func byPolicy(f *flow.Flow) bool {
	reason := f.GetDropReasonDesc()
	return f.GetVerdict() == flow.Verdict_DROPPED &&
		(reason == flow.DropReason_POLICY_DENIED || reason == flow.DropReason_POLICY_DENY || f.GetL7().GetDns() != nil)
}
