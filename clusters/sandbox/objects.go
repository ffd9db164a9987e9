package sandbox

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const nodeName = "sandbox"

var nodeObject = world.Object(`{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: {podCIDR: %s},
	status: {addresses: [{type: InternalIP, address: %s}]}}`, nodeName, packets.PodRange, packets.NodeAddress)

func podObject(p packets.Pod) *source.Node {
	pod := p.Object()
	pod.Spec.NodeName, pod.Spec.Containers[0].Image = nodeName, "probe"
	return world.Typed(pod)
}

func podStatus(address netip.Addr) *source.Node {
	return world.Object(`{phase: Running, hostIP: %s, podIP: %s, podIPs: [{ip: %[2]s}], conditions: [{type: Ready, status: "True"}]}`, packets.NodeAddress, address)
}

// endpointSlices does what the absent controller would. It has one for each backend, since a named target port can differ from pod to pod.
func endpointSlices(s packets.Service, addresses map[packets.Place]netip.Addr) (objects []*source.Node) {
	for _, port := range s.Ports {
		for _, backend := range port.Backends {
			objects = append(objects, world.Typed(&discoveryv1.EndpointSlice{
				TypeMeta: metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
				ObjectMeta: metav1.ObjectMeta{
					Namespace: s.Namespace, Name: fmt.Sprintf("%s-%d", s.Name, len(objects)), Labels: map[string]string{discoveryv1.LabelServiceName: s.Name},
				},
				AddressType: discoveryv1.AddressTypeIPv4,
				Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{addresses[backend.Place].String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
				Ports:       []discoveryv1.EndpointPort{{Name: &port.Name, Port: new(int32(backend.Port)), Protocol: new(corev1.Protocol(port.Protocol))}},
			}))
		}
	}
	return objects
}
