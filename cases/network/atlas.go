package network

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// atlas is all that a suite's cases can name.
type atlas struct {
	workloads []*workload
	services  []packets.Service
	hosts     map[packets.Place][]packets.Port
	names     map[string]packets.Place
}

// workload is one of the user's objects, and the probe pod that stands for it.
type workload struct {
	packets.Pod
	ref source.Ref
	// onHost pods share the node's network, where no network policy applies.
	onHost, builtIn bool
}

const clusterDNS = "kube-system/kube-dns"

// What every cluster has, unless the suite brings its own.
var (
	dnsPod = world.Object(`{apiVersion: v1, kind: Pod, metadata: {name: coredns, namespace: kube-system, labels: {k8s-app: kube-dns}}, spec: {
		serviceAccountName: coredns, containers: [{ports: [{name: dns, containerPort: 53, protocol: UDP}, {name: dns-tcp, containerPort: 53}]}]}}`)
	dnsService = world.Object(`{apiVersion: v1, kind: Service, metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}, spec: {
		selector: {k8s-app: kube-dns}, ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]}}`)
	apiService = packets.Service{Namespace: "default", Name: "kubernetes", Ports: []packets.ServicePort{{
		Port: packets.Port{Name: "https", Number: 443, Protocol: proof.TCP}, Backends: []packets.Backend{{Place: packets.APIServer, Port: packets.APIServerPort}},
	}}}
)

func podTemplate(object *source.Node) *source.Node {
	switch {
	case object.Is("", "Pod"):
		return object
	case object.Is("batch", "CronJob"):
		return object.Get("spec", "jobTemplate", "spec", "template")
	case object.Get("spec", "template", "spec", "containers") != nil: // also custom workloads of the usual shape
		return object.Get("spec", "template")
	}
	return nil
}

func newAtlas(objects []*source.Node) (*atlas, error) {
	a := &atlas{hosts: map[packets.Place][]packets.Port{}, names: map[string]packets.Place{}}
	for _, object := range objects {
		if err := a.addWorkload(object); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(a.workloads, func(w *workload) bool { return w.IsDNS() }) {
		_ = a.addWorkload(dnsPod) // it is sound
		a.workloads[len(a.workloads)-1].builtIn = true
	}
	var services []corev1.Service
	for _, object := range append(slices.Clip(objects), dnsService) {
		var service corev1.Service
		if !object.Is("", "Service") {
			continue
		}
		if err := object.Decode(&service); err != nil {
			return nil, object.Errorf("correct the field's type", "%s cannot be read: %v", object.Ref(), err)
		}
		service.Namespace = cmp.Or(service.Namespace, "default")
		known := func(other corev1.Service) bool {
			return other.Name == service.Name && other.Namespace == service.Namespace
		}
		if !slices.ContainsFunc(services, known) && service.Namespace+"/"+service.Name != apiService.Key() && len(service.Spec.Ports) > 0 {
			services = append(services, service)
		}
	}
	a.addServices(services)
	return a, nil
}

func (a *atlas) addWorkload(object *source.Node) error {
	written := podTemplate(object)
	if written == nil {
		return nil
	}
	var template corev1.PodTemplateSpec
	if err := written.Decode(&template); err != nil {
		return written.Errorf("correct the field's type; put quotes around a label such as true or 1", "%s cannot be read: %v", object.Ref(), err)
	}
	ref, spec := object.Ref().Placed(), template.Spec
	w := &workload{ref: ref, onHost: spec.HostNetwork, Pod: packets.Pod{
		Namespace: ref.Namespace, Name: ref.Name, ServiceAccount: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount),
		Labels: labels.Merge(controllerLabels(ref), template.Labels),
	}}
	if slices.ContainsFunc(a.workloads, func(other *workload) bool { return other.Place() == w.Place() }) {
		w.Name += "-" + strings.ToLower(ref.Kind)
	}
	sidecars := slices.DeleteFunc(spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy == nil })
	for _, container := range slices.Concat(spec.Containers, sidecars) {
		for _, port := range container.Ports {
			if slices.ContainsFunc(w.Ports, func(other packets.Port) bool { return other.Name == port.Name }) {
				port.Name = "" // the first of a name is the one that Kubernetes finds
			}
			if port.Protocol != corev1.ProtocolSCTP {
				w.Ports = append(w.Ports, packets.Port{Name: port.Name, Number: int(port.ContainerPort), Protocol: protocol(port.Protocol)})
			}
		}
	}
	a.workloads = append(a.workloads, w)
	return nil
}

// controllerLabels are those that a controller adds and that are known beforehand.
func controllerLabels(ref source.Ref) labels.Set {
	switch ref.Kind {
	case "Job":
		return labels.Set{"job-name": ref.Name, "batch.kubernetes.io/job-name": ref.Name}
	case "StatefulSet":
		return labels.Set{"statefulset.kubernetes.io/pod-name": ref.Name + "-0", "apps.kubernetes.io/pod-index": "0"}
	}
	return nil
}

func protocol(p corev1.Protocol) proof.Protocol { return cmp.Or(proof.Protocol(p), proof.TCP) }

func (a *atlas) addServices(services []corev1.Service) {
	// Declaring ports is optional. A pod that declares none is taken to listen where its Services say.
	silent := slices.DeleteFunc(slices.Clone(a.workloads), func(w *workload) bool { return len(w.Ports) > 0 })
	for _, s := range services {
		service := packets.Service{Namespace: s.Namespace, Name: s.Name, Labels: s.Labels, Selector: s.Spec.Selector, Headless: s.Spec.ClusterIP == corev1.ClusterIPNone}
		for _, p := range s.Spec.Ports {
			port := packets.ServicePort{Port: packets.Port{Name: p.Name, Number: int(p.Port), Protocol: protocol(p.Protocol)}, Target: p.TargetPort}
			for _, w := range a.workloads {
				if w.onHost || w.Namespace != s.Namespace || len(s.Spec.Selector) == 0 || !labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(w.Labels)) {
					continue
				}
				target := packets.Port{Number: cmp.Or(int(p.TargetPort.IntVal), port.Number), Protocol: port.Protocol}
				if p.TargetPort.Type == intstr.String {
					target, _ = portNamed(w.Ports, p.TargetPort.StrVal)
				} else if slices.Contains(silent, w) && !slices.Contains(w.Ports, target) && p.Protocol != corev1.ProtocolSCTP {
					w.Ports = append(w.Ports, target)
				}
				if target.Protocol == port.Protocol {
					port.Backends = append(port.Backends, packets.Backend{Place: w.Place(), Port: target.Number})
				}
			}
			if p.Protocol != corev1.ProtocolSCTP {
				service.Ports = append(service.Ports, port)
			}
		}
		if len(service.Ports) > 0 {
			a.services = append(a.services, service)
		}
	}
	a.services = append(a.services, apiService)
}

func portNamed(ports []packets.Port, name string) (packets.Port, bool) {
	if i := slices.IndexFunc(ports, func(p packets.Port) bool { return p.Name == name }); i >= 0 {
		return ports[i], true
	}
	return packets.Port{}, false
}

// topology is the atlas in a world of the given objects. Only the pods that a route needs, or that a Service leads to, are wired.
func (a *atlas) topology(objects []*source.Node, routes []route) packets.Topology {
	t := packets.Topology{Services: a.services, Hosts: maps.Clone(a.hosts), Names: a.names}
	needed, dials := map[packets.Place]bool{}, map[packets.Place]bool{}
	for _, r := range routes {
		for _, leg := range r.legs {
			needed[leg.From], needed[leg.To.Place], dials[leg.From] = true, true, true
		}
	}
	for _, service := range a.services {
		for _, port := range service.Ports {
			for _, backend := range port.Backends {
				needed[backend.Place] = true
			}
		}
	}
	for _, w := range a.workloads {
		if needed[w.Place()] {
			t.Pods = append(t.Pods, w.Pod)
			t.Pods[len(t.Pods)-1].Dials = dials[w.Place()]
		}
	}
	for _, object := range objects {
		if object.Is("", "Namespace") {
			// No image of the user's is run, so Pod Security has nothing to protect.
			t.Objects = append(t.Objects, object.Without(source.Keys("metadata", "labels", "pod-security.kubernetes.io/enforce")))
		} else if isCIDRGroup(object) {
			t.Objects = append(t.Objects, object)
		}
	}
	t.Objects = world.Surround(t.Objects, slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return !isPolicy(n) }))
	return t
}
