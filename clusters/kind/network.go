package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// wiring is the topology that is in place.
type wiring struct {
	topology   packets.Topology
	pods       map[packets.Place]*corev1.Pod
	clusterIPs map[string]netip.Addr
	relays     map[origin]*relay.Relay
	listeners  []io.Closer
	standIns   []packets.Place
	ports      packets.SourcePorts
	// idle is set while the agents are told to enforce nothing.
	idle bool
}

// origin is where probes start. Each node plays itself and the outside world for its own pods.
type origin struct {
	place packets.Place
	node  *node
}

// Arrange implements packets.Network.
func (c *Cluster) Arrange(ctx context.Context, t packets.Topology) error {
	if err := c.unwire(ctx); err != nil {
		return err
	}
	t = t.WithCanary()
	c.topology, c.Names = t, len(t.Names) > 0
	dns := slices.IndexFunc(t.Pods, packets.Pod.IsDNS)
	var objects []*source.Node
	dialers := 0
	for i, p := range t.Pods {
		pod := relay.Pod(p, t.PortsOf(p.Place()), Reviewed)
		// Those that only listen are on the first node and the others spread out from the last, so that probes cross.
		if pod.Spec.NodeName = c.nodes[0].String(); p.Dials {
			pod.Spec.NodeName = c.nodes[len(c.nodes)-1-dialers%len(c.nodes)].String()
			dialers++
		}
		if i != dns {
			objects = append(objects, world.Typed(pod))
		}
	}
	for _, service := range t.Services {
		if service.Key() != "default/kubernetes" && service.Key() != system+"/kube-dns" { // the cluster has those
			objects = append(objects, world.Typed(service.Object()))
		}
	}
	if err := cmp.Or(c.serveNames(ctx, t), c.Surround(ctx, t.Surrounded(objects))); err != nil {
		return err
	}
	for i, p := range t.Pods {
		var err error
		if i == dns {
			c.pods[p.Place()], err = c.awaitDNS(ctx)
		} else {
			c.pods[p.Place()], err = relay.AwaitRunning(ctx, c.Client, p.Namespace, p.Name)
		}
		if err != nil {
			return err
		}
		c.nodeOf(c.pods[p.Place()]).agent.Pods[p.Place()] = netip.MustParseAddr(c.pods[p.Place()].Status.PodIP)
	}
	return cmp.Or(c.addHosts(ctx), c.awaitTopology(ctx))
}

func (c *Cluster) nodeOf(pod *corev1.Pod) *node {
	return c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.String() == pod.Spec.NodeName })]
}

// standInScript routes an address into the node's dead end before any packet is sent to it, or takes it out again.
const standInScript = `ip -n outside address "$1" "$2/32" dev lo && ip route "$1" "$2/32" via "$3"`

func (c *Cluster) addHosts(ctx context.Context, env ...string) error {
	for place := range c.topology.Hosts {
		if place == packets.APIServer {
			continue
		}
		if place != packets.Node {
			if c.standIns = append(c.standIns, place); c.route(ctx, "add", place) != nil {
				return fmt.Errorf("the nodes cannot stand in for %s", place)
			}
		}
		for _, n := range c.nodes {
			args := relay.Serving(place, c.addresses(n)[place].String(), c.topology.PortsOf(place))
			listener, err := n.tethered(slices.Concat(inside(place), []string{"env"}, env, []string{relay.Program}, args)...)
			if err != nil {
				return err
			}
			c.listeners = append(c.listeners, listener)
		}
	}
	return nil
}

func (c *Cluster) route(ctx context.Context, verb string, place packets.Place) (err error) {
	for _, n := range c.nodes {
		err = errors.Join(err, n.CommandContext(ctx, "sh", "-c", standInScript, "teeth", verb, string(place), packets.GatewayAddress).Run())
	}
	return err
}

// inside is the start of a command that is to run at one of a node's places.
func inside(place packets.Place) []string {
	if place == packets.Node {
		return nil
	}
	return []string{"nsenter", "--net=/run/netns/outside"}
}

func (c *Cluster) awaitTopology(ctx context.Context) (err error) {
	for _, agent := range c.Agents {
		if err := agent.AwaitIdentities(ctx, c.topology.Objects); err != nil {
			return err
		}
		for _, other := range c.Agents {
			if err := other.AwaitPeers(ctx, agent); err != nil {
				return err
			}
		}
	}
	// A program that runs may not listen yet. It opens its ports in order.
	for _, from := range c.topology.Pods {
		for to := range c.addresses(c.nodes[0]) {
			if ports := c.topology.PortsOf(to); from.Dials && to != from.Place() && len(ports) > 0 {
				last := ports[len(ports)-1]
				probe := packets.Probe{From: from.Place(), To: packets.Backend{Place: to, Port: last.Number}, Protocol: last.Protocol, Query: "teeth.invalid"}
				if err := packets.AwaitAnswer(ctx, c, packets.Cilium, probe); err != nil {
					return err
				}
			}
		}
	}
	if c.clusterIPs, err = c.topology.ClusterIPs(ctx, c.World); err != nil {
		return err
	}
	return c.AwaitServices(ctx, c, c.topology, c.clusterIPs)
}

// addresses holds where each place is for the pods of one node.
func (c *Cluster) addresses(n *node) map[packets.Place]netip.Addr {
	all := map[packets.Place]netip.Addr{packets.Node: n.address, packets.APIServer: c.nodes[0].address}
	for _, agent := range c.Agents {
		maps.Copy(all, agent.Pods)
	}
	for _, place := range c.standIns {
		all[place] = netip.MustParseAddr(string(place))
	}
	return all
}

// Wire implements packets.Network. The same pods serve as the control, with the agents told to enforce nothing.
func (c *Cluster) Wire(ctx context.Context, _ packets.Plugin) error {
	_, err := c.Enforce(ctx, nil)
	return err
}

func (c *Cluster) use(ctx context.Context, plugin packets.Plugin) error {
	if c.idle == (plugin == packets.NoPlugin) {
		return nil
	}
	c.idle = !c.idle
	for _, agent := range c.Agents {
		if err := agent.Act(ctx, !c.idle); err != nil {
			return err
		}
	}
	return nil
}

// Probe implements packets.Network.
func (c *Cluster) Probe(ctx context.Context, plugin packets.Plugin, p packets.Probe) (packets.Result, error) {
	from, to := c.pods[p.From], c.pods[p.To.Place]
	at := origin{p.From, c.nodeOf(cmp.Or(from, to))}
	if err := cmp.Or(c.use(ctx, plugin), c.startRelay(ctx, at)); err != nil {
		return packets.Result{}, err
	}
	line := packets.Line{Places: c.addresses(at.node), Exchange: c.relays[at].Exchange}
	line.To = netip.AddrPortFrom(line.Places[p.To.Place], uint16(p.To.Port))
	if clusterIP, balanced := c.clusterIPs[p.Service]; balanced {
		line.To = netip.AddrPortFrom(clusterIP, uint16(p.ServicePort))
	}
	result, err := c.topology.Draw(p, func() (packets.Result, error) {
		return p.Send(ctx, line, c.ports.Next(c.topology), c.flows.Watch)
	})
	result.AcrossNodes = to != nil && c.nodeOf(to) != at.node
	return result, err
}

func (c *Cluster) startRelay(ctx context.Context, at origin) (err error) {
	if c.relays[at] != nil {
		return nil
	}
	var started *relay.Relay
	if pod := c.pods[at.place]; pod != nil {
		started, err = relay.InPod(ctx, c.Config, pod.Namespace, pod.Name)
	} else if conn, failure := at.node.open(append(inside(at.place), relay.Program, "relay")...); failure != nil {
		return failure
	} else {
		started, err = relay.Open(ctx, conn)
	}
	if err == nil {
		c.relays[at] = started
	}
	return err
}

func (c *Cluster) closeRelays() {
	for _, r := range c.relays {
		r.Close()
	}
	for _, listener := range c.listeners {
		_ = listener.Close()
	}
	c.relays, c.listeners = map[origin]*relay.Relay{}, nil
}

// unwire takes every suite's object away, and with them the topology.
func (c *Cluster) unwire(ctx context.Context) error {
	c.closeRelays()
	for _, agent := range c.Agents {
		clear(agent.Pods)
	}
	err := c.use(ctx, packets.Cilium)
	for _, place := range c.standIns {
		err = errors.Join(err, c.route(ctx, "delete", place))
	}
	c.pods, c.clusterIPs, c.standIns = map[packets.Place]*corev1.Pod{}, nil, nil
	return errors.Join(err, c.Clear(ctx))
}
