package sandbox

import (
	"encoding/json"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const nodeName = "sandbox"

var nodeObject = world.Object(`{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: {podCIDR: %s},
	status: {addresses: [{type: InternalIP, address: %s}]}}`, nodeName, podRange, nodeAddress)

func typed(object any) *source.Node {
	text, _ := json.Marshal(object) // API types always marshal
	n, _ := source.FromJSON(text)
	return n.Without(source.Keys("status"))
}

func (p Pod) object() *source.Node {
	container := corev1.Container{Name: "probe", Image: "probe"}
	for _, port := range p.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: int32(port.Number), Protocol: corev1.Protocol(port.Protocol)})
	}
	return typed(corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, Labels: p.Labels},
		Spec:       corev1.PodSpec{NodeName: nodeName, ServiceAccountName: p.ServiceAccount, Containers: []corev1.Container{container}},
	})
}

func podStatus(address netip.Addr) *source.Node {
	return world.Object(`{phase: Running, hostIP: %s, podIP: %s, podIPs: [{ip: %[2]s}], conditions: [{type: Ready, status: "True"}]}`, nodeAddress, address)
}

func (s Service) object() *source.Node {
	service := corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, Labels: s.Labels},
		Spec:       corev1.ServiceSpec{Selector: s.Selector},
	}
	if s.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	for _, port := range s.Ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.Name, Port: int32(port.Number), Protocol: corev1.Protocol(port.Protocol)})
	}
	return typed(service)
}

// slices has one for each backend, since a named target port can differ from pod to pod.
func (s Service) slices(address func(Place) netip.Addr) (objects []*source.Node) {
	for _, port := range s.Ports {
		for _, backend := range port.Backends {
			objects = append(objects, typed(discoveryv1.EndpointSlice{
				TypeMeta: metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
				ObjectMeta: metav1.ObjectMeta{
					Namespace: s.Namespace, Name: fmt.Sprintf("%s-%d", s.Name, len(objects)), Labels: map[string]string{discoveryv1.LabelServiceName: s.Name},
				},
				AddressType: discoveryv1.AddressTypeIPv4,
				Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{address(backend.Place).String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
				Ports:       []discoveryv1.EndpointPort{{Name: &port.Name, Port: new(int32(backend.Port)), Protocol: new(corev1.Protocol(port.Protocol))}},
			}))
		}
	}
	return objects
}
