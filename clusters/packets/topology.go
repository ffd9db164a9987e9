// Package packets is what network cases know of a cluster: a topology of probe pods, and probes among them.
package packets

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A disposable cluster's own addresses come from the range that is set aside for benchmarks.
const (
	NodeAddress    = "198.18.0.2"
	GatewayAddress = "198.18.0.1"
	PodRange       = "198.19.0.0/16"
)

// The places that every topology may use.
const (
	// Node is the machine on which the pods run.
	Node Place = "node"
	// APIServer is what stands behind the `kubernetes` Service.
	APIServer Place = "198.18.1.1"
)

// The ports of cluster DNS, where probes are DNS queries since Cilium's DNS proxy takes nothing else, and of APIServer.
const DNSPort, APIServerPort = 53, 6443

// Reserved reports whether a disposable cluster uses an address itself, so that it cannot stand for the outside.
func Reserved(address netip.Addr) bool {
	return slices.ContainsFunc([]string{"198.18.0.0/15", envtest.ServiceRange}, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(address)
	})
}

// Place is where packets start or end: a pod as NAMESPACE/NAME, an outside address, or Node.
type Place string

// Port is one that a place listens on.
type Port struct {
	Name     string
	Number   int
	Protocol proof.Protocol
}

// Topology is everything in a network but its policies.
type Topology struct {
	// Objects are written as they are: namespaces, and what policies refer to.
	Objects  []*source.Node
	Pods     []Pod
	Services []Service
	// Hosts holds the ports of Node and of each stand-in for an outside address.
	Hosts map[Place][]Port
	// Names holds what cluster DNS answers for outside names.
	Names map[string]Place
}

// Pod is a probe pod: it stands for a workload, and only listens and dials.
type Pod struct {
	Namespace, Name, ServiceAccount string
	Labels                          map[string]string
	Ports                           []Port
	// Dials is set if probes start here.
	Dials bool
}

// Place names the pod.
func (p Pod) Place() Place { return Place(p.Namespace + "/" + p.Name) }

// IsDNS reports whether the pod is one of cluster DNS.
func (p Pod) IsDNS() bool { return p.Namespace == "kube-system" && p.Labels["k8s-app"] == "kube-dns" }

// Service is a Service, and the endpoints that it leads to.
type Service struct {
	Namespace, Name  string
	Labels, Selector map[string]string
	Headless         bool
	Ports            []ServicePort
}

// ServicePort is one port of a Service, and where it leads.
type ServicePort struct {
	Port
	// Target is the targetPort as it is written.
	Target   intstr.IntOrString
	Backends []Backend
}

// Backend is a port of a place.
type Backend struct {
	Place Place
	Port  int
}

// Key is the Service as NAMESPACE/NAME.
func (s Service) Key() string { return s.Namespace + "/" + s.Name }

// DNSName is the Service's name in cluster DNS.
func (s Service) DNSName() string { return s.Name + "." + s.Namespace + ".svc.cluster.local" }

// StandIn is the nth address for outside names. No CIDR that is meant for real hosts holds it, short of one for the whole internet.
func StandIn(n int) Place {
	return Place(netip.AddrFrom4([4]byte{198, 18, byte(128 + n>>8), byte(n)}).String())
}
