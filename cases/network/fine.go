package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// spot is one value inside a policy's spec.
type spot struct {
	*source.Node
	policy *source.Node
	at     source.Path
}

// key is the name under which the spot, or the list that it is an item of, stands.
func (s spot) key() (name string, item bool) {
	if name := s.at[len(s.at)-1].Name(); name != "" {
		return name, false
	}
	return s.at[len(s.at)-2].Name(), true
}

func (s spot) is(keys ...string) bool {
	name, item := s.key()
	return !item && slices.Contains(keys, name)
}

func (s spot) isItemOf(keys ...string) bool {
	name, item := s.key()
	return item && slices.Contains(keys, name)
}

func (s spot) parent() spot {
	at := s.at[:len(s.at)-1]
	return spot{s.policy.At(at), s.policy, at}
}

func (s spot) change(what string, edits ...source.Edit) []mutants.Change {
	return []mutants.Change{{Path: s.at, Edits: edits, Description: fmt.Sprintf("%s can %s", s.at, what)}}
}

func set(at source.Path, value any) source.Edit {
	return source.Edit{Path: at, Value: source.FromValue(value)}
}

// within makes an operator of a function that looks at one spot.
func within(find func(spot) []mutants.Change) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) (changes []mutants.Change) {
		for _, spec := range specs(policy) {
			policy.At(spec).Walk(func(below source.Path, n *source.Node) {
				if len(below) == 0 {
					return
				}
				at := slices.Concat(spec, below)
				for _, change := range find(spot{n, policy, at}) {
					// The rule's text tells like spots of different rules apart.
					rule := policy.At(spec).At(below[:min(2, len(below))])
					change.Identity += below.Names() + mutants.Fingerprint(n) + mutants.Fingerprint(rule)
					changes = append(changes, change)
				}
			})
		}
		return changes
	}
}

const namespaceLabel = "io.kubernetes.pod.namespace"

var endpointLists = []string{"fromEndpoints", "toEndpoints"}

func splitPeer(s spot) []mutants.Change {
	beside := s.parent().at.Index(len(s.parent().Items))
	switch {
	case s.isItemOf("from", "to") && s.Get("namespaceSelector") != nil && s.Get("podSelector") != nil:
		return s.change("be split into two peers", source.Edit{Path: s.at.Key("podSelector")},
			source.Edit{Path: beside, Value: s.Without(source.Keys("namespaceSelector"))})
	case s.isItemOf(endpointLists...):
		namespace, pod := s.Node, s.Node
		for _, label := range s.Get("matchLabels").Entries() {
			at, key := source.Keys("matchLabels", label.Key.Text()), label.Key.Text()
			if strings.HasSuffix(key, namespaceLabel) || strings.Contains(key, "io.cilium.k8s.namespace.labels.") {
				pod = pod.Without(at)
			} else {
				namespace = namespace.Without(at)
			}
		}
		if namespace != s.Node && pod != s.Node {
			return s.change("be split into two peers", source.Edit{Path: s.at, Value: namespace}, source.Edit{Path: beside, Value: pod})
		}
	}
	return nil
}

func joinPeers(s spot) (changes []mutants.Change) {
	if !s.is("from", "to") {
		return nil
	}
	for _, i := range splitPeers(s.Items) {
		next, first := s.Items[i+1].Fields[0], spot{s.Items[i], s.policy, s.at.Index(i)}
		change := first.change("be joined with the next peer",
			source.Edit{Path: first.at.Key(next.Key.Text()), Value: next.Value}, source.Edit{Path: s.at.Index(i + 1)})
		change[0].Identity = mutants.Fingerprint(first.Node)
		changes = append(changes, change...)
	}
	return changes
}

func dropPeer(s spot) []mutants.Change {
	name, item := s.key()
	if !item || name == "toPorts" || len(s.parent().Items) < 2 || !strings.HasPrefix(name, "from") && !strings.HasPrefix(name, "to") && name != "dns" {
		return nil
	}
	return s.change("be dropped", source.Edit{Path: s.at})
}

// requirements returns the paths of a selector's labels and expressions.
func (s spot) requirements() (paths []source.Path) {
	if !s.is("podSelector", "namespaceSelector", "endpointSelector") && !s.isItemOf(endpointLists...) {
		return nil
	}
	for _, label := range s.Get("matchLabels").Entries() {
		paths = append(paths, s.at.Key("matchLabels", label.Key.Text()))
	}
	for i := range s.Get("matchExpressions").Elements() {
		paths = append(paths, s.at.Key("matchExpressions").Index(i))
	}
	return paths
}

func emptySelector(s spot) []mutants.Change {
	if len(s.requirements()) == 0 {
		return nil
	}
	return s.change("be emptied", set(s.at, map[string]any{}))
}

func dropLabel(s spot) (changes []mutants.Change) {
	if all := s.requirements(); len(all) > 1 {
		for _, at := range all {
			change := spot{s.policy.At(at), s.policy, at}.change("be dropped", source.Edit{Path: at})
			change[0].Identity = at.Names() + mutants.Fingerprint(s.policy.At(at))
			changes = append(changes, change...)
		}
	}
	return changes
}

// hasL7 is true for a port with DNS rules, which Cilium allows neither a range nor a wildcard.
func (s spot) hasL7() bool { return s.parent().parent().Get("rules") != nil }

func dropPort(s spot) []mutants.Change {
	switch {
	case s.is("toPorts") && len(s.Items) == 1 && len(s.parent().Fields) > 1, s.is("ports") && isKubernetes(s.policy) && len(s.Items) > 0:
		return s.change("be dropped, leaving every port", source.Edit{Path: s.at})
	case s.isItemOf("ports", "toPorts") && len(s.parent().Items) > 1:
		return s.change("be dropped", source.Edit{Path: s.at})
	}
	return nil
}

// port writes a number as the policy's kind does.
func (s spot) port(number int) any {
	if isCilium(s.policy) {
		return strconv.Itoa(number)
	}
	return number
}

func changePort(s spot) []mutants.Change {
	if !s.isItemOf("ports") || s.Get("port") == nil || s.Get("port").Text() == "0" {
		return nil
	}
	number, _ := strconv.Atoi(s.Get("port").Text()) // a name becomes port 1
	if last, err := strconv.Atoi(s.Get("endPort").Text()); err == nil && last <= number {
		return nil
	}
	number = number%65535 + 1
	return s.change(fmt.Sprintf("name port %d instead of %s", number, s.Get("port").Text()), set(s.at.Key("port"), s.port(number)))
}

func widenPort(s spot) []mutants.Change {
	if !s.isItemOf("ports") || s.Get("port") == nil || s.Get("port").Text() == "0" || s.hasL7() {
		return nil
	}
	if s.Get("port").Text() == "1" && s.Get("endPort").Text() == "65535" {
		return nil
	}
	return s.change("be widened to every port of its protocol", set(s.at.Key("port"), s.port(1)), set(s.at.Key("endPort"), 65535))
}

func changeProtocol(s spot) (changes []mutants.Change) {
	if !s.isItemOf("ports") {
		return nil
	}
	was := s.Get("protocol").Text()
	if isKubernetes(s.policy) {
		was = cmp.Or(was, "TCP")
	}
	for _, protocol := range []string{"TCP", "UDP"} {
		if !strings.EqualFold(was, protocol) {
			change := s.change("be for "+protocol+" alone", set(s.at.Key("protocol"), protocol))
			change[0].Identity = protocol
			changes = append(changes, change...)
		}
	}
	return changes
}

func widenCIDR(s spot) []mutants.Change {
	prefix, err := netip.ParsePrefix(s.Text())
	if err != nil || prefix.Bits() == 0 || !prefix.Addr().Is4() || !s.is("cidr") && !s.isItemOf("fromCIDR", "toCIDR") {
		return nil
	}
	wider := netip.PrefixFrom(prefix.Addr(), prefix.Bits()-1).Masked().String()
	return s.change("be widened to "+wider, set(s.at, wider))
}

func dropExcept(s spot) []mutants.Change {
	if !s.isItemOf("except") {
		return nil
	}
	return s.change("be dropped", source.Edit{Path: s.at})
}

func widenName(s spot) []mutants.Change {
	if !s.isItemOf("toFQDNs", "dns") || s.Get("matchPattern").Text() == "*" {
		return nil
	}
	return s.change("be widened to every name", set(s.at, map[string]any{"matchPattern": "*"}))
}
