package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

// node is one container of the cluster.
type node struct {
	nodes.Node
	address netip.Addr
	agent   *cilium.Agent
	export  net.Conn
}

// The probe's images: Reviewed is also that of every probe pod, and Moved differs only in its build.
const (
	Reviewed = relay.Image
	Moved    = "teeth.invalid/probe:moved"
)

// prepareScript puts the probe on the node, and gives the node a dead end that plays the outside world.
const prepareScript = `
cat >"$1" && chmod +x "$1"
ip netns add outside
ip link add outside type veth peer name eth0 netns outside
ip address add "$2/30" dev outside
ip link set outside up
printf '%s\n' 'link set lo up' "address add $3/30 dev eth0" 'link set eth0 up' "route add default via $2" | ip -n outside -batch -
`

func (c *Cluster) prepareNodes(ctx context.Context) error {
	program, err := os.ReadFile(c.parts.Probe)
	var images bytes.Buffer
	if err := errors.Join(err, relay.WriteImage(&images, c.parts.Probe, map[string]string{Reviewed: "reviewed", Moved: "moved"})); err != nil {
		return err
	}
	var all errgroup.Group
	for _, n := range c.nodes {
		all.Go(func() error {
			address, _, err := n.IP()
			n.address, _ = netip.ParseAddr(address)
			for registry, mirror := range c.parts.mirrors {
				hosts := fmt.Sprintf("[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", mirror)
				err = errors.Join(err, nodeutils.WriteFile(n, path.Join(mirrorFolder, registry, "hosts.toml"), hosts))
			}
			return errors.Join(err, nodeutils.LoadImageArchive(n, bytes.NewReader(images.Bytes())),
				n.CommandContext(ctx, "sh", "-euc", prepareScript, "teeth", relay.Program, packets.NodeAddress, packets.GatewayAddress).SetStdin(bytes.NewReader(program)).Run())
		})
	}
	return all.Wait()
}

// stream is a command on a node, as a connection to its input and output.
type stream struct {
	net.Conn
	// wait returns what the command complained of, once it has ended.
	wait func() error
}

// Close ends the command's input, at which each of them ends.
func (s *stream) Close() error {
	_ = s.Conn.(*net.UnixConn).CloseWrite()
	defer func() { _ = s.Conn.Close() }()
	_ = s.Conn.(*net.UnixConn).CloseRead()
	return s.wait()
}

// open does not go through kind, which keeps all of a command's output in memory.
func (n *node) open(args ...string) (net.Conn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), ""), os.NewFile(uintptr(pair[1]), "")
	defer func() { _, _ = ours.Close(), theirs.Close() }()
	var complaints scratch.Tail
	cmd := exec.Command("docker", slices.Concat([]string{"exec", "--interactive", n.String()}, args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = theirs, theirs, &complaints, scratch.OwnGroup()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &stream{conn, sync.OnceValue(func() error {
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("%w: %s", err, &complaints)
		}
		return nil
	})}, nil
}

// tethered runs a command that would not notice the end of its input.
func (n *node) tethered(args ...string) (net.Conn, error) {
	return n.open(append([]string{"sh", "-c", `exec 3<&0; "$@" & program=$!; { read -r _ <&3; kill $program; } >/dev/null 2>&1 & wait $program`, "teeth"}, args...)...)
}

// dial connects from the node itself, which no network policy keeps from its own pods.
func (n *node) dial(network, address string) (net.Conn, error) {
	return n.open(relay.Program, "pipe", network, address)
}

func (n *node) close() {
	if n.agent != nil {
		n.agent.Close()
	}
	if n.export != nil {
		_ = n.export.Close()
	}
}
