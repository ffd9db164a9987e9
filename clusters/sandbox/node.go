package sandbox

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"
	"strings"

	"github.com/vishvananda/netns"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
)

//go:embed node.sh
var nodeScript string

// node is a set of network, mount, UTS and PID namespaces that lives as long as this process holds its pipe.
type node struct {
	first    *exec.Cmd
	lifeline io.Closer
}

func environment() []string { return []string{"PATH=/run/bin:" + searchPath(), "TMPDIR=/run/tmp"} }

func startNode() (*node, error) {
	n := &node{first: exec.Command(find("unshare"), "--net", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc", "--propagation", "private",
		"/bin/sh", "-c", nodeScript, "teeth-sandbox", packets.NodeAddress, packets.GatewayAddress, packets.PodRange)}
	var complaints scratch.Tail
	n.first.Env, n.first.Stderr, n.first.Dir, n.first.SysProcAttr = environment(), &complaints, "/", scratch.OwnGroup()
	output, err := n.first.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if n.lifeline, err = n.first.StdinPipe(); err != nil {
		return nil, err
	}
	if err := n.first.Start(); err != nil {
		return nil, err
	}
	if said, _ := bufio.NewReader(output).ReadString('\n'); said != "ready\n" {
		n.stop()
		return nil, fmt.Errorf("making the sandbox's namespaces: %s", complaints.String())
	}
	return n, nil
}

func (n *node) stop() {
	_ = n.lifeline.Close()
	_ = n.first.Wait()
}

func (n *node) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", n.first.Process.Pid, name) }

// path is a file of the node as this process can reach it.
func (n *node) path(inside string) string { return n.proc("root" + inside) }

// command is a shell script to run inside the node. Whatever varies goes in args, never into the script.
func (n *node) command(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, find("nsenter"), append([]string{
		"--net=" + n.proc("ns/net"), "--mount=" + n.proc("ns/mnt"), "--uts=" + n.proc("ns/uts"), "--pid=" + n.proc("ns/pid_for_children"),
		"/bin/sh", "-euc", script, "teeth-sandbox",
	}, args...)...)
	cmd.Env, cmd.SysProcAttr = environment(), scratch.OwnGroup()
	// Killed before its child, nsenter would leave that to an init that may never reap it. The node's end is enough.
	cmd.Cancel = n.lifeline.Close
	return cmd
}

func (n *node) run(ctx context.Context, script string, args ...string) ([]byte, error) {
	said, err := n.command(ctx, script, args...).Output()
	if failure := new(exec.ExitError); errors.As(err, &failure) {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(said)+string(failure.Stderr)))
	}
	return said, err
}

// network is the path of a network namespace.
type network string

func (n *node) own() network { return network(n.proc("ns/net")) }

func (n *node) named(name string) network { return network(n.path("/run/netns/" + name)) }

// within calls open on a thread that is in the namespace. Its sockets stay there.
func within[T any](ns network, open func() (T, error)) (opened T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var home, target netns.NsHandle
		if home, err = netns.Get(); err != nil {
			return
		}
		defer func() { _ = home.Close() }()
		if target, err = netns.GetFromPath(string(ns)); err != nil {
			return
		}
		defer func() { _ = target.Close() }()
		if err = netns.Set(target); err != nil {
			return
		}
		opened, err = open()
		// A thread that cannot go home stays locked, and ends with this goroutine.
		if netns.Set(home) == nil {
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return opened, err
}

// forward lets the node's programs reach an address on the host's loopback, at the same address on their own.
func (n *node) forward(address string) (io.Closer, error) {
	listener, err := within(n.own(), func() (net.Listener, error) { return net.Listen("tcp", address) })
	if err != nil {
		return nil, err
	}
	go serve(listener, func(inner net.Conn) {
		outer, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(outer, inner)
			_ = outer.Close()
		}()
		_, _ = io.Copy(inner, outer)
	})
	return listener, nil
}

func serve(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			handle(conn)
			_ = conn.Close()
		}()
	}
}
