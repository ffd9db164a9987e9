package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"

	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// agent is the Cilium agent of a node.
type agent struct {
	*cilium.Agent
	programs components.Installed
	flows    cilium.Flows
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
	"--enable-gops=false", "--disable-envoy-version-check",
	// Hubble's gRPC stream holds its newest event back; the export does not.
	"--enable-hubble", "--hubble-export-file-path=stdout",
}

// launchAgent starts the agent. Its death is the server's.
func launchAgent(n *node, server *envtest.Server, programs components.Installed) (*agent, error) {
	a := &agent{programs: programs, Agent: cilium.NewAgent(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", n.path(cilium.Socket))
	})}
	address, err := url.Parse(server.Config.Host)
	if err := errors.Join(err, os.WriteFile(n.path("/run/kubeconfig"), server.AdminKubeconfig, 0o600)); err != nil {
		return nil, err
	}
	args := append([]string{clang(), programs.Path(components.CiliumBPF), programs.Path(components.CiliumAgent)}, agentFlags...)
	for name, value := range cilium.Settings {
		args = append(args, "--"+name+"="+value)
	}
	cmd := n.command(context.Background(), agentScript, args...)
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
		a.flows.Follow(export, &log)
		_ = cmd.Wait()
		server.Fail(&envtest.Crash{Program: components.CiliumAgent, Output: log.String()})
	}()
	return a, nil
}

func (a *agent) close() {
	_ = a.forward.Close()
	a.Close()
}
