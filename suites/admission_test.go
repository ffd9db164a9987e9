package suites_test

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var (
	sound   = once(suites.Options{Targets: []string{"testdata/sound", "provenance"}})
	unsound = once(suites.Options{Targets: []string{"testdata/unsound"}})
)

var _ = Describe("sound admission suites", func() {
	It("pass, each with a mutant that was caught", func() {
		Expect(sound().Suites).To(HaveLen(13))
		for _, s := range sound().Suites {
			Expect(troubles(s)).To(BeEmpty(), s.Name)
			Expect(mutantsWith(s, proof.Caught)).NotTo(BeEmpty(), s.Name)
		}
		Expect(sound().Result).To(Equal(reports.Pass))
	})

	It("admit 3 and deny 7 of provenance's reference cases, of which presence checks admit 5", func() {
		s := suiteOf(sound(), "provenance")
		verdicts := map[proof.Verdict]int{}
		for _, c := range s.Cases {
			if slices.Contains(c.Tags, "reference") {
				verdicts[c.Observed]++
			}
		}
		Expect(verdicts).To(Equal(map[proof.Verdict]int{proof.Admitted: 3, proof.Denied: 7}))
		Expect(mutantOf(s, "presence checks only").Flipped).To(And(HaveLen(5), HaveEach(HaveField("Observed", proof.Admitted))))
		Expect(mutantOf(s, "binding deleted").CaughtBy).To(HaveLen(7))
	})

	DescribeTable("notice faults that were reported in public projects",
		func(suite, sabotage string, flips ...string) {
			m := mutantOf(suiteOf(sound(), suite), sabotage)
			Expect(m.Status).To(Equal(proof.Caught))
			Expect(m.CaughtBy).To(Equal(flips))
		},
		Entry("a privileged init container", "containers", "only containers are checked", "privileged init container", "privileged ephemeral container"),
		Entry("replicas raised through scale", "scale", "scale is not matched", "raised through scale"),
		Entry("a parameter changed after its binding came back", "parameters", "parameter changed once the binding is back", "red", "green"),
		Entry("an optional immutable field removed", "crd", "only the field's own rule", "class removed"),
	)

	DescribeTable("trace a denial to its rules",
		func(suite, name string, rules ...string) {
			var traced []string
			for _, f := range caseOf(suiteOf(sound(), suite), name).Exchanges[0].Answer.Findings {
				traced = append(traced, f.Policy+" "+f.Rule)
			}
			Expect(traced).To(Equal(rules))
		},
		Entry("one of several validations", "containers", "privileged init container", "unprivileged spec.validations[1]"),
		Entry("every policy that objects", "overlap", "red", "no-red spec.validations[0]", "only-blue spec.validations[0]"),
		Entry("a mutation that fails", "mutation", "nothing to read", "defaults spec.mutations[0]"),
		Entry("a CRD's rule", "crd", "class removed", "volumes.example.com spec.versions[0].schema.openAPIV3Schema.properties.spec.x-kubernetes-validations[0]"),
		Entry("a CRD's bound", "crd", "empty", "volumes.example.com spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.size.minimum"),
		Entry("a limit", "plugins", "too large", "small spec.limits[0].max.memory"),
		Entry("Pod Security", "plugins", "host network", `guarded metadata.labels["pod-security.kubernetes.io/enforce"]`),
		Entry("an immutable object", "plugins", "edited", "frozen immutable"),
	)

	It("call a rule redundant when another covers for it", func() {
		s := suiteOf(sound(), "overlap")
		Expect(mutantsWith(s, proof.Redundant)).To(And(HaveLen(3), HaveEach(HaveField("ID", ContainSubstring("/no-red/")))))
		Expect(s.Score).To(HaveValue(BeEquivalentTo(100)))
	})

	It("give the same evidence in another order, isolated, on one server", func() {
		names := []string{"verbs", "overlap", "parameters"}
		var targets []string
		for _, name := range names {
			targets = append(targets, "testdata/sound/"+name+".teeth.yaml")
		}
		again := run(suites.Options{Targets: targets, Isolate: true})
		for _, name := range names {
			Expect(stable(suiteOf(again, name))).To(Equal(stable(suiteOf(sound(), name))))
		}
	})

	It("record the versions that the servers report, and the inputs", func() {
		s := suiteOf(sound(), "stages")
		Expect(s.Kubernetes).To(HavePrefix("v1."))
		Expect(s.Components).To(ConsistOf(HaveField("Name", "etcd"), reports.Component{Name: "kube-apiserver", Version: s.Kubernetes}))
		Expect(s.Inputs).To(And(HaveLen(3), HaveEach(HaveField("Digest", MatchRegexp("^sha256:[0-9a-f]{64}$")))))
	})
})

var _ = Describe("unsound admission suites", func() {
	It("never pass", func() {
		Expect(unsound().Suites).To(HaveEach(HaveField("Result", Not(Equal(reports.Pass)))))
		Expect(unsound().Result).To(Equal(reports.Fail))
	})

	DescribeTable("say why an expected denial was admitted",
		func(suite, cause string, line int) {
			c := caseOf(suiteOf(unsound(), suite), "red")
			Expect(c.Status).To(Equal(proof.Failed))
			Expect(c.Causes).To(ContainElement(And(HaveField("Text", ContainSubstring(cause)), HaveField("Line", line))))
		},
		Entry("no binding", "unbound", `no binding names policy "no-red"`, 6),
		Entry("a binding that a name prefix left dangling", "prefixed", `binding "no-red" is dangling: it names policy "no-red"`, 6),
		Entry("an audit-only action", "audit-only", "audit-only", 17),
		Entry("the wrong group", "wrong-group", `its apiGroups are ["apps"]`, 11),
		Entry("the wrong namespace", "wrong-namespace", "its namespaceSelector wants tier=prod", 17),
	)

	DescribeTable("let nothing pass by accident",
		func(suite, name string, status proof.CaseStatus, detail string) {
			c := caseOf(suiteOf(unsound(), suite), name)
			Expect(c.Status).To(Equal(status))
			Expect(c.Detail + c.Diff).To(ContainSubstring(detail))
		},
		func(_, name string, _ proof.CaseStatus, _ string) string { return name },
		Entry(nil, "accidents", "by a policy in setup", proof.Failed, "not among the policies"),
		Entry(nil, "accidents", "by the API's validation", proof.Failed, "it was invalid"),
		Entry(nil, "accidents", "by a crash of the rule", proof.Failed, "it was errored"),
		Entry(nil, "accidents", "by a kind that is not served", proof.CaseError, "does not serve ConfigMop"),
		Entry(nil, "accidents", "by an object that cannot exist", proof.CaseError, "cannot exist beforehand"),
		Entry(nil, "conditions", "another policy", proof.Failed, "expected denied by other"),
		Entry(nil, "conditions", "another message", proof.Failed, "matching `green`"),
		Entry(nil, "conditions", "another value", proof.Failed, "-data.colour: green\n+data.colour: blue"),
		Entry(nil, "conditions", "a field too many", proof.Failed, "+data.colour: blue"),
		Entry("a missing parameter", "missing-parameter", "red", proof.Failed, "it was errored"),
		Entry("a policy that will not install", "refused-policy", "red", proof.CaseError, "compilation failed"),
	)

	It("try no mutant until the cases pass", func() {
		s := suiteOf(unsound(), "audit-only")
		Expect(s.Mutants).To(BeEmpty())
		Expect(s.Score).To(BeNil())
		Expect(s.NotObserved).To(ContainElement(ContainSubstring("no mutant was tried")))
	})

	It("are toothless if a rule never bites, or a sabotage does not do just what it says", func() {
		s := suiteOf(unsound(), "toothless")
		Expect(s.Result).To(Equal(reports.Toothless))
		Expect(s.Score).To(HaveValue(BeEquivalentTo(75)))
		Expect(mutantsWith(s, proof.Survived)).To(HaveExactElements(
			HaveField("ID", "flips nothing"), HaveField("ID", "flips too much"), HaveField("ID", "installs"),
			And(HaveField("Path", "spec.validations[1]"), HaveField("Line", 14), HaveField("Diff", ContainSubstring(`+        - {expression: "true", message: no pink}`))),
		))
	})

	It("are incomplete if a sabotage will not install", func() {
		s := suiteOf(unsound(), "unviable")
		Expect(mutantOf(s, "broken")).To(And(HaveField("Status", proof.Unviable), HaveField("CaughtBy", BeEmpty())))
		Expect(s.Result).To(Equal(reports.Incomplete))
	})

	It("keep secrets out of the evidence, even where a policy quotes them", func() {
		Expect(caseOf(suiteOf(unsound(), "secret"), "quoted").Detail).To(ContainSubstring("refused REDACTED"))
		text, err := json.Marshal([]*reports.Evidence{sound(), unsound()})
		Expect(err).NotTo(HaveOccurred())
		for _, secret := range []string{"hunter2-hunter2", "90817263", "swordfish-4711"} {
			Expect(string(text)).NotTo(Or(ContainSubstring(secret), ContainSubstring(base64.StdEncoding.EncodeToString([]byte(secret)))))
		}
	})
})

var _ = Describe("suites that share a server", func() {
	It("see nothing of each other", func() {
		dir := GinkgoT().TempDir()
		object := func(kind, name string) map[string]any {
			return map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name}}
		}
		guarded := map[string]any{"apiVersion": "v1", "kind": "Namespace",
			"metadata": map[string]any{"name": "default", "labels": map[string]any{"pod-security.kubernetes.io/enforce": "restricted"}}}
		writeSuite(dir, "a", map[string]any{
			"policies": []any{guarded, absolute("testdata/objects/no-red.yaml")}, "setup": []any{object("Secret", "left-over")},
			"cases": []any{map[string]any{"name": "pod", "create": absolute("testdata/objects/pod.yaml"), "expect": "denied"}},
		})
		writeSuite(dir, "b", map[string]any{
			"policies": []any{object("ServiceAccount", "nothing")},
			"cases": []any{
				map[string]any{"name": "pod", "create": absolute("testdata/objects/pod.yaml"), "expect": "admitted"},
				map[string]any{"name": "red", "create": absolute("testdata/objects/configmap.yaml"), "set": map[string]any{"data.colour": "red"}, "expect": "admitted"},
				map[string]any{"name": "secret", "create": object("Secret", "left-over"), "expect": "admitted", "has": map[string]any{"type": "Opaque"}},
			},
		})
		e := run(suites.Options{Targets: []string{dir}, Jobs: 1, Mutants: reports.NoMutants})
		Expect(slices.Concat(troubles(e.Suites[0]), troubles(e.Suites[1]))).To(BeEmpty())
	})
})
