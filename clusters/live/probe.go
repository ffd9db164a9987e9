package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/fixtures/probe/wire"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

var (
	serviceKind = schema.GroupKind{Kind: "Service"}
	budgetKind  = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
)

// IntendProbe adds a probe pod to an intent.
func (c *Cluster) IntendProbe(intent *Intent, pod packets.Pod) {
	intent.Makes(pod.Namespace, schema.GroupResource{Resource: "pods"},
		fmt.Sprintf("a Pod of %s in %s for %s, with the labels {%s}, that is never ready", c.ProbeImage, pod.Namespace, pod.Name, labels.Set(pod.Labels)))
	intent.Needs(pod.Namespace, schema.GroupResource{Resource: "pods/exec"}, "get", "create")
	intent.Lists(c, pod.Namespace, serviceKind, budgetKind)
}

// Result is what came of a probe on a live cluster.
type Result struct {
	packets.Result
	// Witness is the pod that reached a target which the probe did not.
	Witness packets.Place
}

// network is the probe pods of one suite, by the suite's names for them.
type network struct {
	*Cluster
	topology packets.Topology
	pods     map[packets.Place]*corev1.Pod
	relays   map[packets.Place]*relay.Relay
	services map[string]netip.AddrPort
	gaps     []string

	mu    sync.Mutex
	ports packets.SourcePorts
}

// Probe makes the pods and sends each probe once: to the cluster's own Service that it maps to, or else to its pod.
// The gaps say where a pod is not as the suite has it.
func (c *Cluster) Probe(ctx context.Context, pods map[packets.Place]packets.Pod, probes map[packets.Probe]string) (_ map[packets.Probe]Result, gaps []string, _ error) {
	n := &network{Cluster: c, pods: map[packets.Place]*corev1.Pod{}, relays: map[packets.Place]*relay.Relay{}, services: map[string]netip.AddrPort{}}
	defer func() {
		for _, r := range n.relays {
			r.Close()
		}
	}()
	if err := cmp.Or(n.findServices(ctx, probes), n.checkHarmless(ctx, pods)); err != nil {
		return nil, nil, err
	}
	if err := n.start(ctx, pods); err != nil {
		return nil, nil, err
	}
	// Each target is first seen to listen. That also shows that the plugin has heard of it.
	witnesses := map[packets.Probe]packets.Place{}
	for p, service := range probes {
		witnesses[packets.Probe{To: p.To, Protocol: p.Protocol, Query: p.Query, Service: service}] = ""
	}
	results := map[packets.Probe]Result{}
	if err := each(ctx, slices.Collect(maps.Keys(witnesses)), witnesses, n.witness); err != nil {
		return nil, nil, err
	}
	return results, n.gaps, each(ctx, slices.Collect(maps.Keys(probes)), results, func(ctx context.Context, p packets.Probe) (Result, error) {
		p.Service = probes[p]
		sent, err := n.send(ctx, p)
		result := Result{Result: sent}
		if sent.Silent || sent.Failure == wire.NotListening {
			if result.Witness = witnesses[packets.Probe{To: p.To, Protocol: p.Protocol, Query: p.Query, Service: p.Service}]; result.Witness != "" {
				result.Verdict, result.Failure = proof.Blocked, ""
			} else {
				result.Failure = "no pod reaches it, so it is not known to listen"
			}
		}
		return result, err
	})
}

// each does many probes at once, since one that is blocked takes all its time.
func each[T any](ctx context.Context, probes []packets.Probe, into map[packets.Probe]T, do func(context.Context, packets.Probe) (T, error)) error {
	var writing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for _, p := range probes {
		group.Go(func() error {
			result, err := do(ctx, p)
			writing.Lock()
			defer writing.Unlock()
			into[p] = result
			return err
		})
	}
	return group.Wait()
}

func (n *network) findServices(ctx context.Context, probes map[packets.Probe]string) error {
	for p, key := range probes {
		namespace, name, own := strings.Cut(key, "/")
		if !own || n.services[key].IsValid() {
			continue
		}
		service, err := n.Client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		address, err := netip.ParseAddr(service.Spec.ClusterIP)
		if err != nil {
			return fmt.Errorf("the Service %s has no address", key)
		}
		n.services[key] = netip.AddrPortFrom(address, uint16(cmp.Or(p.ServicePort, p.To.Port)))
	}
	return nil
}

// checkHarmless refuses to make a pod that would get real traffic, or change what may be evicted.
func (n *network) checkHarmless(ctx context.Context, pods map[packets.Place]packets.Pod) error {
	for _, place := range slices.Sorted(maps.Keys(pods)) {
		pod := pods[place]
		objects, err := n.ListAll(ctx, pod.Namespace, serviceKind, budgetKind)
		if err != nil {
			return err
		}
		for _, object := range objects {
			spec := object.Get("spec")
			if selector := spec.Get("selector").Strings(); spec.Get("publishNotReadyAddresses").Value() == true && len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
				return fmt.Errorf("no probe pod is made for %s: %s would send it traffic although it is not ready", place, object.Ref())
			}
			if object.Ref().Kind == budgetKind.Kind && Selects(spec.Get("selector"), pod.Labels) {
				return fmt.Errorf("no probe pod is made for %s: %s would count it", place, object.Ref())
			}
		}
	}
	return nil
}

func (n *network) start(ctx context.Context, pods map[packets.Place]packets.Pod) (err error) {
	places := slices.Sorted(maps.Keys(pods))
	for _, place := range places {
		n.topology.Pods = append(n.topology.Pods, pods[place])
		pod := relay.Pod(pods[place], n.topology.PortsOf(pods[place].Place()), n.ProbeImage)
		pod.Name, pod.Spec.Containers[0].Args[1] = "teeth-"+pod.Name, string(place)
		// Nothing ever sets this condition. The deadline is for a run that is killed.
		pod.Spec.ReadinessGates, pod.Spec.ActiveDeadlineSeconds = []corev1.PodReadinessGate{{ConditionType: "teeth.invalid/never"}}, new(int64(900))
		size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
		pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: size, Limits: corev1.ResourceList{corev1.ResourceMemory: size[corev1.ResourceMemory]}}
		made, err := n.Create(ctx, world.Typed(pod))
		if account := pod.Spec.ServiceAccountName; err != nil && strings.Contains(err.Error(), fmt.Sprintf("serviceaccount %q not found", account)) {
			n.gaps = append(n.gaps, fmt.Sprintf("%s has no service account %s, so the probe pod for %s has the default one", pod.Namespace, account, place))
			pod.Spec.ServiceAccountName = ""
			made, err = n.Create(ctx, world.Typed(pod))
		}
		if err != nil {
			return fmt.Errorf("making the probe pod for %s: %w", place, err)
		}
		pod.Name, n.pods[place] = made.Ref().Name, pod
	}
	for _, place := range places {
		if n.pods[place], err = relay.AwaitRunning(ctx, n.Client, n.pods[place].Namespace, n.pods[place].Name); err != nil {
			return err
		}
		started, err := relay.InPod(ctx, n.Config, n.pods[place].Namespace, n.pods[place].Name)
		if err != nil {
			return err
		}
		n.relays[place] = started
	}
	return nil
}

// witness returns a peer that reaches the target, or else the target if it reaches itself. It is empty if nothing does.
func (n *network) witness(ctx context.Context, p packets.Probe) (packets.Place, error) {
	var probes []packets.Probe
	for _, p.From = range slices.Sorted(maps.Keys(n.pods)) {
		probes = append(probes, p)
	}
	results := map[packets.Probe]packets.Result{}
	err := each(ctx, probes, results, n.send)
	var found packets.Place
	for _, p := range probes {
		if results[p].Verdict == proof.Connected && (found == "" || found == p.To.Place) {
			found = p.From
		}
	}
	return found, err
}

func (n *network) send(ctx context.Context, p packets.Probe) (packets.Result, error) {
	line := packets.Line{Exchange: n.relays[p.From].Exchange, Places: map[packets.Place]netip.Addr{}}
	for place, pod := range n.pods {
		line.Places[place], _ = netip.ParseAddr(pod.Status.PodIP)
	}
	if line.To = n.services[p.Service]; !line.To.IsValid() {
		line.To = netip.AddrPortFrom(line.Places[p.To.Place], uint16(p.To.Port))
	}
	n.mu.Lock()
	port := n.ports.Next(n.topology)
	n.mu.Unlock()
	result, err := n.topology.Draw(p, func() (packets.Result, error) { return p.Send(ctx, line, port, nil) })
	result.AcrossNodes = n.pods[p.To.Place] != nil && n.pods[p.To.Place].Spec.NodeName != n.pods[p.From].Spec.NodeName
	return result, err
}
