package packets

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/clusters/world"
)

// Object is the Pod, without an image and a node.
func (p Pod) Object() *corev1.Pod {
	container := corev1.Container{Name: "probe"}
	for _, port := range p.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: int32(port.Number), Protocol: corev1.Protocol(port.Protocol)})
	}
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, Labels: p.Labels},
		Spec:       corev1.PodSpec{ServiceAccountName: p.ServiceAccount, Containers: []corev1.Container{container}},
	}
}

// Object is the Service, with a cluster address at most.
func (s Service) Object() *corev1.Service {
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, Labels: s.Labels},
		Spec:       corev1.ServiceSpec{Selector: s.Selector},
	}
	if s.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	for _, port := range s.Ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.Name, Port: int32(port.Number), Protocol: corev1.Protocol(port.Protocol), TargetPort: port.Target})
	}
	return service
}

// ClusterIPs returns the addresses that the server gave the Services, by key.
func (t Topology) ClusterIPs(ctx context.Context, w *world.World) (map[string]netip.Addr, error) {
	addresses := map[string]netip.Addr{}
	for _, service := range t.Services {
		stored, err := w.Stored(ctx, world.Typed(service.Object()))
		if err != nil {
			return nil, err
		}
		if address, err := netip.ParseAddr(stored.Get("spec", "clusterIP").Text()); err == nil {
			addresses[service.Key()] = address
		}
	}
	return addresses, nil
}
