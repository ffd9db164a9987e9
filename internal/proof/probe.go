package proof

import (
	"encoding/json"
	"fmt"
)

// The verdicts of network cases.
const (
	Connected Verdict = "connected"
	Blocked   Verdict = "blocked"
	// Different is a reachability table with a cell that is not as expected.
	Different Verdict = "different"
)

// Protocol is a transport protocol, spelt as Kubernetes does.
type Protocol string

// The protocols that can be probed.
const (
	TCP Protocol = "TCP"
	UDP Protocol = "UDP"
)

// Probe is one attempt to connect, and what came of it.
type Probe struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Port     int      `json:"port"`
	Protocol Protocol `json:"protocol"`
	// Backend is the pod or the stand-in behind a Service or a name.
	Backend string `json:"backend,omitempty"`
	// Query is the name that was looked up, if the probe is a DNS query.
	Query string `json:"query,omitempty"`
	// Request is the HTTP method and path, if the case gives them.
	Request string `json:"request,omitempty"`
	// AcrossNodes is set if the two pods were on different nodes.
	AcrossNodes bool    `json:"acrossNodes,omitempty"`
	Expected    Verdict `json:"expected,omitempty"`
	// Observed is empty if there was neither an answer nor a policy drop.
	Observed Verdict `json:"observed,omitempty"`
	// Control is what the same probe did with no policy in place.
	Control Verdict `json:"control,omitempty"`
	// Witness is, on a live cluster, the pod that reached a target which this probe did not.
	Witness string `json:"witness,omitempty"`
	Drop    *Drop  `json:"drop,omitempty"`
	// Grid marks a cell of a reachability table.
	Grid     bool      `json:"grid,omitempty"`
	Volatile *ProbeRun `json:"volatile,omitempty"`
}

// Target is the probe's destination with its port, as a table's column is written.
func (p Probe) Target() string {
	if p.Protocol == TCP {
		return fmt.Sprintf("%s:%d", p.To, p.Port)
	}
	return fmt.Sprintf("%s:%d/%s", p.To, p.Port, p.Protocol)
}

// Drop is Cilium's report that a policy stopped a packet.
type Drop struct {
	Reason    string `json:"reason"`
	Direction string `json:"direction"`
}

// ProbeRun is the part of a probe that differs from run to run.
type ProbeRun struct {
	// Flow is Hubble's record of the drop.
	Flow json.RawMessage `json:"flow,omitempty"`
	// SecondsToEnforce is the time from writing the policies until every endpoint had them.
	SecondsToEnforce float64 `json:"secondsToEnforce"`
}
