package network

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// cast is pods made up to meet the selectors of policies.
type cast struct {
	setup []*source.Node
	ports []any
	pods  []string
}

// start makes a pod for each selector, and one that nothing selects.
func start(all []*source.Node) cases.Start {
	policies := slices.DeleteFunc(slices.Clone(all), func(n *source.Node) bool { return !isPolicy(n) })
	if len(policies) == 0 {
		return cases.Start{}
	}
	c := &cast{ports: []any{map[string]any{"containerPort": 9999}}}
	for _, policy := range policies {
		within(func(s spot) []mutants.Change {
			if s.isItemOf("ports") {
				c.addPort(s.Node)
			}
			return nil
		})(policy)
	}
	for _, policy := range policies {
		home := policy.Ref().Placed().Namespace
		for _, spec := range specs(policy) {
			c.addPod(home, nil, cmp.Or(policy.At(spec).Get("podSelector"), policy.At(spec).Get("endpointSelector")))
		}
		for _, r := range rules(policy) {
			for _, peer := range r.Get(r.peers).Elements() {
				if peer.Get("ipBlock") == nil {
					c.addPod(home, peer.Get("namespaceSelector"), peer.Get("podSelector"))
				}
			}
			for _, selector := range r.Get(r.peers + "Endpoints").Elements() {
				c.addPod(home, nil, selector)
			}
		}
	}
	c.addPod("strangers", nil, nil)
	// The suite's own workloads may be among the files, and then stand as they are.
	c.setup = slices.DeleteFunc(c.setup, func(made *source.Node) bool {
		return slices.ContainsFunc(all, func(n *source.Node) bool { return n.Ref().Placed() == made.Ref().Placed() })
	})
	pair := cases.Row("from", c.pods[len(c.pods)-1], "to", c.pods[0], "port", 9999)
	return cases.Start{Setup: c.setup, Guessed: true, Rows: []*source.Node{cases.Row("name", "a stranger calls "+c.pods[0], "connect", pair, "expect", string(proof.Blocked))}}
}

func (c *cast) addPort(written *source.Node) {
	port := map[string]any{"containerPort": 10000 + len(c.ports), "name": written.Get("port").Text()}
	if number, err := strconv.Atoi(written.Get("port").Text()); err == nil {
		port = map[string]any{"containerPort": number}
	}
	if written.Get("protocol").Text() == string(proof.UDP) {
		port["protocol"] = string(proof.UDP)
	}
	if port["name"] != "" && port["containerPort"] != 0 && !slices.ContainsFunc(c.ports, func(other any) bool { return fmt.Sprint(other) == fmt.Sprint(port) }) {
		c.ports = append(c.ports, port)
	}
}

// meeting returns labels that meet a selector, without Cilium's prefixes.
func meeting(selector *source.Node) map[string]any {
	labels := map[string]any{}
	for key, value := range selector.Get("matchLabels").Strings() {
		labels[key[strings.Index(key, ":")+1:]] = value
	}
	for _, r := range selector.Get("matchExpressions").Elements() {
		if operator := r.Get("operator").Text(); operator == "In" || operator == "Exists" {
			labels[r.Get("key").Text()] = append(r.Get("values").Texts(), "true")[0]
		}
	}
	return labels
}

// called is a name made of the labels' values.
func called(labels map[string]any, otherwise string) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		words = append(words, strings.FieldsFunc(strings.ToLower(fmt.Sprint(labels[key])), func(r rune) bool { return r == '.' || r == '_' })...)
	}
	return cmp.Or(strings.TrimRight(fmt.Sprintf("%.60s", strings.Join(words, "-")), "-"), otherwise)
}

func (c *cast) addPod(namespace string, namespaces, pods *source.Node) {
	labels, theirs := meeting(pods), meeting(namespaces)
	spec := map[string]any{"containers": []any{map[string]any{"name": "app", "image": "app", "ports": c.ports}}}
	for key, value := range labels {
		switch own, ofNamespace := strings.CutPrefix(key, "io.cilium.k8s.namespace.labels."); {
		case ofNamespace:
			theirs[own] = value
		case key == namespaceLabel:
			theirs["kubernetes.io/metadata.name"] = value
		case key == "io.cilium.k8s.policy.serviceaccount":
			spec["serviceAccountName"] = value
		default:
			continue
		}
		delete(labels, key)
	}
	if name, named := theirs["kubernetes.io/metadata.name"]; named {
		namespace = fmt.Sprint(name)
	} else if namespaces != nil || len(theirs) > 0 {
		namespace = called(theirs, "other")
	}
	delete(theirs, "kubernetes.io/metadata.name")
	name := called(labels, "plain")
	if slices.Contains(c.pods, namespace+"/"+name) || labels["k8s-app"] == "kube-dns" { // every cluster has that one
		return
	}
	if len(theirs) > 0 && !slices.ContainsFunc(c.setup, func(n *source.Node) bool { return n.Is("", "Namespace") && n.Ref().Name == namespace }) {
		c.setup = append(c.setup, cases.Row("apiVersion", "v1", "kind", "Namespace", "metadata", cases.Row("name", namespace, "labels", theirs)))
	}
	c.pods = append(c.pods, namespace+"/"+name)
	c.setup = append(c.setup, cases.Row("apiVersion", "v1", "kind", "Pod", "metadata", cases.Row("name", name, "namespace", namespace, "labels", labels), "spec", spec))
}
