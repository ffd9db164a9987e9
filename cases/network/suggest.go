package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// mostPairs bounds the search, which probes each pair once for each survivor.
const mostPairs = 2000

// Suggest probes every pair among the suite's workloads and the addresses and names that its policies mention.
func (j *judge) Suggest(ctx context.Context, fleet *clusters.Fleet, survivors []mutants.Mutant, progress func(string)) (rows []*source.Node, err error) {
	scout, pairs := &judge{suite: j.suite}, []*source.Node{}
	if scout.atlas, err = newAtlas(slices.Concat(j.suite.Policies, j.suite.Setup)); err != nil {
		return nil, err
	}
	for _, pair := range scout.pairs() {
		r := source.Read(pair, "a pair", "from", "to", "port", "protocol")
		if routes := scout.atlas.readConnect(r, proof.Connected); r.Err() == nil && len(pairs) < mostPairs {
			pairs, scout.cases = append(pairs, pair), append(scout.cases, &networkCase{Case: proof.Case{Expect: proof.Connected}, routes: routes})
		}
	}
	session, err := scout.Open(ctx, fleet)
	if err != nil {
		return nil, cases.Unrecoverable(err)
	}
	defer session.Close()
	today, err := session.Try(ctx, cases.Variant{Policies: j.suite.Policies})
	if err != nil {
		return nil, err
	}
	for n, m := range survivors {
		progress(fmt.Sprintf("probing %d pairs on survivor %d of %d", len(pairs), n+1, len(survivors)))
		policies, err := mutants.Apply(j.suite.Policies, m)
		if err != nil {
			return nil, err
		}
		mutated, err := session.Try(ctx, cases.Variant{Policies: policies, Narrow: true})
		if !cases.Recoverable(err) {
			return nil, err
		}
		for i, o := range mutated {
			if seen := today[i].Observed; o.Observed != seen && seen != "" && o.Observed != "" {
				rows = append(rows, cases.Row("name", fmt.Sprintf("%s is %s", scout.cases[i].routes[0], seen), "connect", pairs[i], "expect", string(seen)))
				break
			}
		}
	}
	return rows, nil
}

func (j *judge) pairs() (all []*source.Node) {
	hosts, ports := mentioned(j.suite.Policies)
	add := func(from, to string, port packets.Port) {
		var protocol any
		if port.Protocol != proof.TCP {
			protocol = string(port.Protocol)
		}
		all = append(all, cases.Row("from", from, "to", to, "port", port.Number, "protocol", protocol))
	}
	own := j.atlas.own()
	for _, from := range own {
		targets := slices.Clone(own)
		for i := range j.atlas.services {
			targets = append(targets, serviceEnd(&j.atlas.services[i]))
		}
		for _, to := range targets {
			for _, port := range to.ports {
				add(from.label, to.label, port)
			}
		}
	}
	for _, host := range hosts {
		for _, pod := range own {
			for _, port := range ports {
				add(pod.label, host, port)
			}
			for _, port := range pod.ports {
				add(host, pod.label, port)
			}
		}
	}
	return all
}

// mentioned returns hosts on each side of what the policies name, and the same for ports.
func mentioned(policies []*source.Node) (hosts []string, ports []packets.Port) {
	hosts, numbers := []string{"192.0.2.1"}, []int{443}
	for _, policy := range slices.DeleteFunc(slices.Clone(policies), func(n *source.Node) bool { return !isPolicy(n) }) {
		policy.Walk(func(at source.Path, n *source.Node) {
			key := at[max(0, len(at)-1):].String()
			if prefix, err := netip.ParsePrefix(n.Text()); err == nil && prefix.Bits() > 0 && prefix.Addr().Is4() {
				beside := prefix.Masked().Addr().As4()
				beside[(prefix.Bits()-1)/8] ^= 0x80 >> ((prefix.Bits() - 1) % 8)
				hosts = append(hosts, prefix.Masked().Addr().String(), netip.AddrFrom4(beside).String())
			}
			if number, err := strconv.Atoi(n.Text()); err == nil && key == "port" {
				numbers = append(numbers, number, number+1)
			}
			if (key == "matchName" || key == "matchPattern") && n.Text() != "*" {
				hosts = append(hosts, strings.ReplaceAll(n.Text(), "*", "any"), "other.example")
			}
		})
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		ports = append(ports, packets.Port{Number: number, Protocol: proof.TCP}, packets.Port{Number: number, Protocol: proof.UDP})
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts))), ports
}
