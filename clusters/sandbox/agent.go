package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/cilium/cilium/api/v1/models"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
	"github.com/proof-of-teeth/teeth/clusters/world"
)

// agent is the Cilium agent of a node.
type agent struct {
	programs components.Installed
	version  string
	client   *http.Client
	flows    flows
	forward  io.Closer
}

const agentScript = `
ln -s "$1" /run/bin/clang
mkdir /run/lib
cp -R "$2" /run/lib/bpf # a copy, for the agent writes headers there
shift 2
exec "$@"
`

var agentFlags = []string{
	"--k8s-kubeconfig-path=/run/kubeconfig", "--lib-dir=/run/lib", "--bpf-root=/sys/fs/bpf", "--cgroup-root=/run/cilium/cgroupv2",
	"--ipam=kubernetes", "--identity-allocation-mode=crd", "--routing-mode=native", "--enable-ipv6=false", "--enable-ipv4-masquerade=false",
	"--enable-health-checking=false", "--enable-endpoint-health-checking=false", "--enable-gops=false", "--disable-envoy-version-check",
	"--dnsproxy-enable-transparent-mode",
	// After this delay the proxy would hand out an address that the datapath does not allow yet.
	"--tofqdns-proxy-response-max-delay=1m",
	// These delays and limits spare a large cluster, and only slow a small one.
	"--identity-change-grace-period=0s", "--identity-max-jitter=1ms", "--k8s-client-qps=1000", "--k8s-client-burst=1000",
	`--api-rate-limit={"endpoint-create": ` + unlimited + `, "endpoint-delete": ` + unlimited + `, "endpoint-list": ` + unlimited + `, "endpoint-get": ` + unlimited + `}`,
	// Hubble's gRPC stream holds its newest event back; the export does not.
	"--enable-hubble", "--hubble-export-file-path=stdout", "--hubble-monitor-events=drop l7",
}

const unlimited = `"rate-limit:1000/s,rate-burst:1000,parallel-requests:16,auto-adjust:false"`

// launchAgent starts the agent. Its death is the server's.
func launchAgent(n *node, server *envtest.Server, programs components.Installed) (*agent, error) {
	a := &agent{programs: programs, client: &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", n.path("/run/cilium/cilium.sock"))
		},
	}}}
	address, err := url.Parse(server.Config.Host)
	if err := errors.Join(err, os.WriteFile(n.path("/run/kubeconfig"), server.Kubeconfig, 0o600)); err != nil {
		return nil, err
	}
	cmd := n.command(context.Background(), agentScript,
		append([]string{clang(), programs.Path(components.CiliumBPF), programs.Path(components.CiliumAgent)}, agentFlags...)...)
	var log scratch.Tail
	cmd.Env, cmd.Stderr = append(cmd.Env, "K8S_NODE_NAME="+nodeName), &log
	export, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if a.forward, err = n.forward(address.Host); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		a.close()
		return nil, err
	}
	go func() {
		a.flows.follow(export, &log)
		_ = cmd.Wait()
		server.Fail(&envtest.Crash{Program: components.CiliumAgent, Output: log.String()})
	}()
	return a, nil
}

func (a *agent) close() {
	_ = a.forward.Close()
	a.client.CloseIdleConnections()
}

func (a *agent) awaitReady(ctx context.Context) error {
	return world.Await(ctx, "the Cilium agent to start", func() (bool, error) {
		var status models.StatusResponse
		ready := a.call(ctx, http.MethodGet, "healthz", &status) == nil && status.Cilium != nil && status.Cilium.State == models.StatusStateOk &&
			status.Hubble != nil && status.Hubble.State == models.HubbleStatusStateOk
		if ready {
			a.version, _, _ = strings.Cut(strings.TrimSpace(status.Cilium.Msg), " ")
		}
		return ready, nil
	})
}

func (a *agent) call(ctx context.Context, method, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://agent/v1/"+path, nil)
	if err != nil {
		return err
	}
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
