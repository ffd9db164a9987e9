package network

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/cilium"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func (j *judge) Namespaces() (names []string) {
	if j.atlas != nil {
		for _, w := range j.atlas.workloads {
			names = append(names, w.Namespace)
		}
	}
	return names
}

func (a *atlas) at(place packets.Place) *workload {
	if i := slices.IndexFunc(a.workloads, func(w *workload) bool { return w.Place() == place }); i >= 0 {
		return a.workloads[i]
	}
	return nil
}

// service is the cluster's own that a probe is sent to, or is empty if it is sent to a probe pod.
func (a *atlas) service(p packets.Probe) string {
	if w := a.at(p.To.Place); w != nil && w.IsDNS() && p.To.Port == packets.DNSPort {
		return clusterDNS
	}
	if p.To.Place == packets.APIServer {
		return apiService.Key()
	}
	return ""
}

// beyond says why a route cannot be probed on a live cluster, if it cannot.
func (a *atlas) beyond(on live.Site, r route) string {
	for _, l := range r.legs {
		ends := []packets.Place{l.From, l.To.Place}
		if a.service(l.Probe) != "" {
			ends = ends[:1]
		}
		for _, place := range ends {
			switch w := a.at(place); {
			case on.ProbeImage == "":
				return "probe pods need an image; write one with `teeth probe-image`, push it, and give --probe-image"
			case w == nil:
				return "a live cluster has no stand-in for the node or for what is outside it, and nothing is sent to the real ones"
			case w.IsDNS():
				return "of cluster DNS, only port 53 is probed"
			case on.One(w.Namespace) == "":
				return live.Unnamed(w.Namespace)
			}
		}
	}
	return ""
}

// cast lists the probe pods that the routes need, by the suite's names for them.
func (j *judge) cast(on live.Site) map[packets.Place]packets.Pod {
	pods := map[packets.Place]packets.Pod{}
	for _, r := range j.routes() {
		for _, l := range r.legs {
			for _, place := range []packets.Place{l.From, l.To.Place} {
				if w := j.atlas.at(place); w != nil && !w.IsDNS() && j.atlas.beyond(on, r) == "" {
					pod := w.Pod
					pod.Namespace, pod.Dials = on.One(w.Namespace), pods[place].Dials || place == l.From
					pods[place] = pod
				}
			}
		}
	}
	return pods
}

func (j *judge) Intends(on live.Site) (intent live.Intent) {
	pods := j.cast(on)
	for _, place := range slices.Sorted(maps.Keys(pods)) {
		on.IntendProbe(&intent, pods[place])
	}
	for _, r := range j.routes() {
		for _, l := range r.legs {
			if namespace, _, own := strings.Cut(j.atlas.service(l.Probe), "/"); own && j.atlas.beyond(on, r) == "" {
				intent.Needs(namespace, schema.GroupResource{Resource: "services"}, "get")
			}
		}
	}
	return intent
}

func (j *judge) Certify(ctx context.Context, on live.Site, _ *clusters.Fleet) (certificate cases.Certificate, _ error) {
	probes := map[packets.Probe]string{}
	for _, r := range j.routes() {
		for _, l := range r.legs {
			if j.atlas.beyond(on, r) == "" {
				probes[l.Probe] = j.atlas.service(l.Probe)
			}
		}
	}
	results, gaps, err := on.Probe(ctx, j.cast(on), probes)
	if err != nil {
		return certificate, err
	}
	var passed []*networkCase
	for _, c := range j.cases {
		o := j.certify(on, c, results)
		if certificate.Observations = append(certificate.Observations, o); o.Status == proof.Passed {
			passed = append(passed, c)
		}
	}
	if len(results) > 0 {
		certificate.NotObserved = append(slices.Clip(gaps),
			"probe pods with the labels of the suite's workloads stand for the cluster's own; they are never ready, so each is dialled itself and not through its Service",
			"the plugin's reports were not read: a connection is blocked if it gets no answer from a target that is seen to listen",
		)
		if !slices.ContainsFunc(slices.Collect(maps.Values(results)), func(r live.Result) bool { return r.Verdict == proof.Blocked }) {
			certificate.Concerns = []proof.Concern{{Topic: proof.Unenforced, Subject: "the network plugin",
				Text: "no probe was stopped; if network policies select these pods, they are accepted, not enforced"}}
		}
	}
	if len(passed) > 0 {
		certificate.Copy = func(ctx context.Context) (*cases.Twin, error) { return j.twin(ctx, on, passed) }
	}
	return certificate, nil
}

// certify fails a table for one wrong pair, and passes it only if every pair was probed.
func (j *judge) certify(on live.Site, c *networkCase, results map[packets.Probe]live.Result) proof.Observation {
	var records []proof.Probe
	var wrong, unknown, skipped []string
	for _, r := range c.routes {
		if why := j.atlas.beyond(on, r); why != "" {
			skipped = append(skipped, fmt.Sprintf("%s is not probed: %s", r, why))
			continue
		}
		fault, miss := r.fault, ""
		for _, l := range r.legs {
			result := results[l.Probe]
			record := l.record(r, c.table, result.Result)
			if record.Witness = string(result.Witness); result.Verdict == "" {
				fault = result.Failure
			} else if result.Verdict != r.expect && (!l.lookup || r.expect == proof.Connected) {
				miss = fmt.Sprintf("%s: expected %s, but the way to %s was %s", r, r.expect, l.To.Place, result.Verdict)
			}
			records = append(records, record)
		}
		if fault != "" {
			unknown = append(unknown, fmt.Sprintf("%s cannot be judged: %s", r, fault))
		} else if miss != "" {
			wrong = append(wrong, miss)
		}
	}
	o := c.conclude(wrong, unknown)
	if o.Probes = records; o.Status == proof.Passed && len(skipped) > 0 {
		o.Status, o.Observed, o.Detail = proof.Skipped, "", listed(skipped)
	}
	return o
}

var policyKinds = []schema.GroupKind{
	{Group: "networking.k8s.io", Kind: "NetworkPolicy"}, {Group: cilium.Group, Kind: "CiliumNetworkPolicy"},
	{Group: cilium.Group, Kind: "CiliumClusterwideNetworkPolicy"}, {Group: cilium.Group, Kind: "CiliumCIDRGroup"},
}

func (j *judge) IntendsCopy(_ context.Context, on live.Site) (intent live.Intent) {
	for _, pod := range j.cast(on) {
		intent.Lists(on.Cluster, pod.Namespace, append([]schema.GroupKind{live.NamespaceKind}, policyKinds...)...)
	}
	return intent
}

// twin copies the network policies and the labels of the probe pods' namespaces. The suite's workloads stay as they are written.
func (j *judge) twin(ctx context.Context, on live.Site, passed []*networkCase) (*cases.Twin, error) {
	pods, copied := j.cast(on), map[source.Ref]*source.Node{}
	for place, pod := range pods {
		if own := j.atlas.at(place).Namespace; own != pod.Namespace {
			return nil, &cases.Skip{Reason: fmt.Sprintf("%s stands for %s, and network policies are copied only where the namespaces have the suite's own names", pod.Namespace, own)}
		}
		objects, err := on.ListAll(ctx, pod.Namespace, append([]schema.GroupKind{live.NamespaceKind}, policyKinds...)...)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if !object.Is("", "Namespace") || slices.Contains(j.Namespaces(), object.Ref().Name) {
				copied[object.Ref()] = live.Copied(object)
			}
		}
	}
	t := &cases.Twin{Decided: func(m mutants.Mutant, _ []proof.Record) bool { return selectsAny(m.Policy, pods) }}
	for _, ref := range slices.SortedFunc(maps.Keys(copied), func(a, b source.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		if isPolicy(copied[ref]) {
			t.Policies = append(t.Policies, copied[ref])
		} else {
			t.Setup = append(t.Setup, copied[ref])
		}
	}
	for _, c := range passed {
		t.Cases = append(t.Cases, c.Case)
	}
	t.Judge = func(s *cases.Suite) cases.Judge { return &judge{suite: s, atlas: j.atlas, cases: passed} }
	return t, nil
}

// selectsAny goes by the labels of the pods alone. A Cilium selector may ask for more, and is then taken to select.
func selectsAny(policy *source.Node, pods map[packets.Place]packets.Pod) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(pods)), func(pod packets.Pod) bool {
		if isKubernetes(policy) {
			return selects(policy, &workload{Pod: pod})
		}
		return slices.ContainsFunc(specs(policy), func(spec source.Path) bool {
			selector := policy.At(spec).Get("endpointSelector")
			return strings.Contains(selector.Compact(), "io.") || strings.Contains(selector.Compact(), "k8s:") || live.Selects(selector, pod.Labels)
		})
	})
}
