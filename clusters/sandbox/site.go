package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/packets"
)

// site is a node, and the places of a topology wired into it.
type site struct {
	node *node
	// agent is nil where no plugin enforces anything.
	agent *agent

	addresses map[packets.Place]netip.Addr
	networks  map[packets.Place]network
	names     map[string]netip.Addr
	listeners []io.Closer
	// undo holds the scripts that take the places away again.
	undo     [][]string
	attached int
}

const cniScript = `
command=$1 id=$2 plugin=$3
[ $command = DEL ] || { ip netns add $id; ip -n $id link set lo up; }
echo '{"cniVersion": "1.0.0", "name": "cilium", "type": "cilium-cni"}' |
	CNI_COMMAND=$command CNI_CONTAINERID=$id CNI_NETNS=/run/netns/$id CNI_IFNAME=eth0 CNI_PATH=/run/bin CNI_ARGS=$4 "$plugin"
[ $command = ADD ] || ip netns delete $id
`

// plainScript gives a pod a route and nothing more, as a plugin without policy support does.
const plainScript = `
id=$1 address=$2 node=$3
ip netns add $id
ip link add $id type veth peer name eth0 netns $id
ip link set $id up
ip route add $address dev $id
printf '%s\n' 'link set lo up' "address add $address/32 dev eth0" 'link set eth0 up' "route add default via $node dev eth0 onlink" | ip -n $id -batch -
`

// attach gives a pod its network namespace and its address.
func (s *site) attach(ctx context.Context, pod packets.Pod, uid string) (address netip.Addr, err error) {
	s.attached++
	id := fmt.Sprintf("p%04x", s.attached) // the plugin names a link after the first five characters
	s.networks[pod.Place()] = s.node.named(id)
	if s.agent == nil {
		octets := netip.MustParsePrefix(packets.PodRange).Addr().As4()
		octets[2], octets[3] = byte(s.attached>>8), byte(s.attached)
		address = netip.AddrFrom4(octets)
		s.undo = append(s.undo, []string{`ip link delete $1; ip netns delete $1`, id})
		_, err := s.node.run(ctx, plainScript, id, address.String(), packets.NodeAddress)
		return address, err
	}
	plugin := s.agent.programs.Path(components.CiliumCNI)
	args := fmt.Sprintf("IgnoreUnknown=1;K8S_POD_NAMESPACE=%s;K8S_POD_NAME=%s;K8S_POD_UID=%s", pod.Namespace, pod.Name, uid)
	s.undo = append(s.undo, []string{cniScript, "DEL", id, plugin, args})
	said, err := s.node.run(ctx, cniScript, "ADD", id, plugin, args)
	if err != nil {
		return address, err
	}
	var result struct {
		IPs []struct{ Address netip.Prefix }
	}
	if err := json.Unmarshal(said, &result); err != nil || len(result.IPs) != 1 {
		return address, fmt.Errorf("the CNI plugin gave no address: %s", said)
	}
	return result.IPs[0].Address.Addr(), nil
}

// addHosts places the node and the stand-ins, which all share the dead end.
func (s *site) addHosts(ctx context.Context, hosts map[packets.Place][]packets.Port) error {
	for place := range hosts {
		if place == packets.Node {
			s.networks[place], s.addresses[place] = s.node.own(), netip.MustParseAddr(packets.NodeAddress)
			continue
		}
		s.networks[place], s.addresses[place] = s.node.named("outside"), netip.MustParseAddr(string(place))
		s.undo = append(s.undo, []string{`ip -n outside address delete $1/32 dev lo`, string(place)})
		if _, err := s.node.run(ctx, `ip -n outside address add $1/32 dev lo`, string(place)); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) listenAll(t packets.Topology) error {
	for place := range s.addresses {
		for _, port := range t.PortsOf(place) {
			if err := s.listen(place, port); err != nil {
				return fmt.Errorf("listening in %s: %w", place, err)
			}
		}
	}
	return nil
}

func (s *site) closeListeners() {
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	s.listeners = nil
}

// clear takes every place away.
func (s *site) clear(ctx context.Context) error {
	s.closeListeners()
	var faults []error
	for _, script := range s.undo {
		_, err := s.node.run(ctx, script[0], script[1:]...)
		faults = append(faults, err)
	}
	if s.addresses, s.undo = nil, nil; s.agent != nil {
		clear(s.agent.Pods)
	}
	return errors.Join(faults...)
}

func (s *site) stop() {
	s.closeListeners()
	s.node.stop()
	if s.agent != nil {
		s.agent.close()
	}
}
