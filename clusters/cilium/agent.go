// Package cilium asks running Cilium agents whether a change is live, and hears the packets that they drop.
package cilium

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/cilium/cilium/api/v1/models"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
)

// Socket is where an agent's API is, on its node.
const Socket = "/run/cilium/cilium.sock"

// Settings are an agent's, as its flags and its ConfigMap name them.
var Settings = map[string]string{
	"enable-health-checking": "false", "enable-endpoint-health-checking": "false", "dnsproxy-enable-transparent-mode": "true",
	// After this delay the proxy would hand out an address that the datapath does not allow yet.
	"tofqdns-proxy-response-max-delay": "1m",
	// These delays and limits spare a large cluster, and only slow a small one.
	"identity-change-grace-period": "0s", "identity-max-jitter": "1ms", "k8s-client-qps": "1000", "k8s-client-burst": "1000",
	"api-rate-limit":        `{"endpoint-create": ` + unlimited + `, "endpoint-delete": ` + unlimited + `, "endpoint-list": ` + unlimited + `, "endpoint-get": ` + unlimited + `}`,
	"hubble-monitor-events": "drop l7",
}

const unlimited = `"rate-limit:1000/s,rate-burst:1000,parallel-requests:16,auto-adjust:false"`

// Agent is the agent of one node.
type Agent struct {
	// Version is known once AwaitReady has returned.
	Version string
	// Pods holds the addresses of the probe pods on its node.
	Pods   map[packets.Place]netip.Addr
	client *http.Client
}

// NewAgent returns the agent whose Socket dial opens.
func NewAgent(dial func(context.Context) (net.Conn, error)) *Agent {
	return &Agent{Pods: map[packets.Place]netip.Addr{}, client: &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }}}}
}

// Close lets go of the agent's socket.
func (a *Agent) Close() { a.client.CloseIdleConnections() }

// AwaitReady returns when the agent and its Hubble are at work.
func (a *Agent) AwaitReady(ctx context.Context) error {
	return world.Await(ctx, "the Cilium agent to start", func() (bool, error) {
		var status models.StatusResponse
		ready := a.get(ctx, "healthz", &status) == nil && status.Cilium != nil && status.Cilium.State == models.StatusStateOk &&
			status.Hubble != nil && status.Hubble.State == models.HubbleStatusStateOk
		if ready {
			a.Version, _, _ = strings.Cut(strings.TrimSpace(status.Cilium.Msg), " ")
		}
		return ready, nil
	})
}

// Act switches the enforcement of policies on or off, and returns when every pod has that.
func (a *Agent) Act(ctx context.Context, enforces bool) error {
	var before models.Policy
	mode := map[bool]string{true: "default", false: "never"}[enforces]
	if err := a.get(ctx, "policy", &before); err != nil {
		return err
	}
	if err := a.call(ctx, http.MethodPatch, "config", fmt.Appendf(nil, `{"policy-enforcement": %q}`, mode), nil); err != nil {
		return err
	}
	return a.awaitRevision(ctx, before.Revision+1)
}

func (a *Agent) get(ctx context.Context, path string, into any) error {
	return a.call(ctx, http.MethodGet, path, nil, into)
}

func (a *Agent) call(ctx context.Context, method, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://agent/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the Cilium agent answers %s for %s", response.Status, path)
	case into == nil:
		return nil
	}
	return json.NewDecoder(response.Body).Decode(into)
}
