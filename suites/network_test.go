//go:build conformance

package suites_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var packets = once(suites.Options{Targets: []string{"testdata/network", "isolation"}, Mutants: reports.AllMutants})

var _ = Describe("network suites", Label("conformance"), func() {
	DescribeTable("pass when they are sound",
		func(name string) {
			s := suiteOf(packets(), name)
			Expect(troubles(s)).To(BeEmpty())
			Expect(s.Mutants).NotTo(ContainElement(HaveField("Status", BeElementOf(proof.Unviable, proof.MutantError))))
			Expect(s.Cluster).To(Equal("sandbox"))
			Expect(s.Components).To(ContainElement(And(HaveField("Name", "cilium-agent"), HaveField("Version", HavePrefix("v1.")))))
		},
		Entry(nil, "isolation"), Entry(nil, "ports"), Entry(nil, "cilium"),
	)

	It("prove isolation, down to the last fine mutant", func() {
		s := suiteOf(packets(), "isolation")
		Expect(mutantOf(s, "policy deleted").Flipped).To(HaveKeyWithValue("the database is out of reach", HaveField("Observed", proof.Connected)))
		Expect(s.Mutants).To(ContainElement(HaveField("Operator", "split-peer")))
		Expect(s.Mutants).To(HaveEach(Or(HaveField("Status", proof.Caught), And(HaveField("Status", proof.Ignored), HaveField("Operator", "fail-open")))))
	})

	It("have positive evidence for blocked", func() {
		probe := caseOf(suiteOf(packets(), "isolation"), "the database is out of reach").Probes[0]
		Expect(probe.Control).To(Equal(proof.Connected))
		Expect(probe.Drop).To(Equal(&proof.Drop{Reason: "POLICY_DENIED", Direction: "egress"}))
		Expect(string(probe.Volatile.Flow)).To(ContainSubstring(`"destination_port":5432`))
		Expect(probe.Volatile.SecondsToEnforce).To(BeNumerically(">", 0))
		Expect(caseOf(suiteOf(packets(), "cilium"), "canary").Probes[0].Drop.Reason).To(Equal("POLICY_DENY"))
		Expect(caseOf(suiteOf(packets(), "cilium"), "other query").Probes[0].Drop.Reason).To(Equal("DNS_DENIED"))
	})

	DescribeTable("let nothing pass by accident",
		func(suite, name string, status proof.CaseStatus, detail string) {
			c := caseOf(suiteOf(packets(), suite), name)
			Expect(c.Status).To(Equal(status))
			Expect(c.Detail).To(ContainSubstring(detail))
		},
		Entry(nil, "not-listening", "TCP", proof.CaseError, "nothing listens"),
		Entry(nil, "not-listening", "UDP", proof.CaseError, "nothing listens"),
		Entry(nil, "not-listening", "Service", proof.CaseError, "nothing listens"),
		Entry(nil, "half-blocked", "one backend blocked", proof.Failed, "the way to shop/api connected"),
		Entry(nil, "half-blocked", "one backend connected", proof.Failed, "shop/api-canary was blocked"),
		Entry(nil, "half-blocked", "only the look-up", proof.Failed, "only the look-up was blocked"),
		Entry(nil, "half-blocked", "table", proof.Failed, "office/report -> shop/api-canary:9001"),
		Entry(nil, "discarded", "open", proof.CaseError, "CiliumNetworkPolicy/shop/mixed"),
		Entry(nil, "http", "open", proof.Skipped, "needs Envoy"),
	)

	It("fail when a namespace and a pod selector are two peers, and point at the dash", func() {
		c := caseOf(suiteOf(packets(), "two-peers"), "not the monitor")
		Expect(c.Status).To(Equal(proof.Failed))
		Expect(c.Causes).To(ConsistOf(HaveField("Line", 15)))
	})

	It("are toothless if no case uses a rule", func() {
		Expect(troubles(suiteOf(packets(), "unused-rule"))).To(ConsistOf(HavePrefix("remove-rule/web/")))
	})

	It("are started by init, with teeth in every rule", func() {
		dir := GinkgoT().TempDir()
		policy, err := os.ReadFile("../fixtures/isolation/network.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(filepath.Join(dir, "network.yaml"), policy, 0o600)).To(Succeed())
		_, e, err := suites.Init(context.Background(), dir, suites.Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(troubles(e.Suites[0])).To(BeEmpty())
		Expect(mutantsWith(e.Suites[0], proof.Caught)).To(HaveLen(4))
	})

	It("report policies as accepted, not enforced, where no plugin acts on them", func() {
		s := run(suites.Options{Targets: []string{"isolation"}, CNI: "none"}).Suites[0]
		Expect(s.Result).To(Equal(reports.Fail))
		Expect(caseOf(s, "the intake answers").Status).To(Equal(proof.Passed))
		Expect(caseOf(s, "the database is out of reach").Detail).To(ContainSubstring("accepted, not enforced"))
		Expect(mutantOf(suiteOf(packets(), "isolation"), "no enforcing plugin").Flipped).To(HaveEach(HaveField("Detail", ContainSubstring("accepted, not enforced"))))
		Expect(mutantOf(suiteOf(packets(), "isolation"), "policy deleted").Flipped).NotTo(ContainElement(HaveField("Detail", ContainSubstring("not enforced"))))
	})

	It("give no wrong verdict in 200 policy changes in a row", func() {
		ports := []int{9000, 8080}
		var cases, sabotages []any
		for i, target := range []string{"shop/api", "shop/web"} {
			cases = append(cases, map[string]any{
				"name": target, "connect": map[string]any{"from": "office/report", "to": target, "port": ports[i]}, "expect": []string{"connected", "blocked"}[i],
			})
		}
		// Each change opens the port that the one before it closed, so a stale verdict is always a wrong one.
		for n := 1; n <= 200; n++ {
			sabotages = append(sabotages, map[string]any{
				"name": fmt.Sprint("change ", n), "edit": "NetworkPolicy/one-port", "flips": []string{"shop/api", "shop/web"}[:2*(n%2)],
				"set": map[string]any{"spec.ingress[0].ports[0].port": ports[n%2], "metadata.labels.change": fmt.Sprint(n)},
			})
		}
		file := writeSuite(GinkgoT().TempDir(), "changes", map[string]any{
			"setup": []any{absolute("testdata/network/shop.yaml")}, "cases": cases, "sabotage": sabotages,
			"policies": []any{map[string]any{
				"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": map[string]any{"name": "one-port", "namespace": "shop"},
				"spec": map[string]any{"podSelector": map[string]any{}, "ingress": []any{map[string]any{"ports": []any{map[string]any{"port": ports[0]}}}}},
			}},
		})
		s := run(suites.Options{Targets: []string{file}}).Suites[0]
		Expect(troubles(s)).To(BeEmpty())
		Expect(len(mutantsWith(s, proof.Caught))).To(BeNumerically(">", 200))
	})

	It("reproduce the verdicts of the public network recipes", func() {
		dir, out := corpus("network-recipes"), GinkgoT().TempDir()
		total := 0
		for recipe, rows := range recipes {
			policy := glob(filepath.Join(dir, recipe+"-*"))
			if number, part, ok := strings.Cut(recipe, "."); ok {
				policy = glob(filepath.Join(dir, number+"-*."+part+".yaml"))
			}
			Expect(policy).To(HaveLen(1))
			var cases []any
			for _, row := range rows {
				f := strings.Fields(row)
				cases = append(cases, map[string]any{"name": row, "connect": map[string]any{"from": f[0], "to": f[1], "port": f[2]}, "expect": f[3]})
			}
			total += len(cases)
			writeSuite(out, "recipe-"+recipe, map[string]any{"policies": policy, "setup": []any{absolute("testdata/objects/recipe-pods.yaml")}, "cases": cases})
		}
		for _, s := range run(suites.Options{Targets: []string{out}, Mutants: reports.NoMutants}).Suites {
			Expect(troubles(s)).To(BeEmpty(), s.Name)
			total -= len(s.Cases)
		}
		Expect(total).To(BeZero())
	})
})

// recipes holds each recipe's connections, as FROM TO PORT VERDICT.
var recipes = map[string][]string{
	"01":  {"default/plain default/web 80 blocked"},
	"02":  {"default/plain default/api 80 blocked", "default/frontend default/api 80 connected"},
	"02a": {"default/plain default/web 80 connected"},
	"04":  {"testing/plain default/web 80 blocked", "default/plain default/web 80 connected"},
	"05":  {"testing/plain default/web 80 connected"},
	"06":  {"testing/plain default/web 80 blocked", "production/plain default/web 80 connected"},
	"07": {
		"default/plain default/web 80 blocked", "default/monitor default/web 80 blocked",
		"operations/plain default/web 80 blocked", "operations/monitor default/web 80 connected",
	},
	"09": {
		"default/plain default/apiserver 5000 blocked", "default/plain default/apiserver 8000 blocked",
		"default/monitor default/apiserver 8000 blocked", "default/monitor default/apiserver 5000 connected",
	},
	"10":   {"default/inventory default/db 6379 connected", "default/other default/db 6379 blocked"},
	"11.1": {"default/foo default/web 80 blocked", "default/foo kube-system/kube-dns dns blocked"},
	"11.2": {"default/foo default/web 80 blocked", "default/foo kube-system/kube-dns dns connected"},
	"14":   {"default/foo default/web 80 blocked", "default/foo kube-system/kube-dns dns connected"},
}
