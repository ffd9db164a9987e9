package suites_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

// rule is a policy for ConfigMaps, and its binding.
func rule(name, expression string) []*source.Node {
	head := "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: " + name + "}, kind: ValidatingAdmissionPolicy"
	return []*source.Node{
		world.Object(`{%s, spec: {validations: [{expression: %q}], paramKind: {apiVersion: v1, kind: ConfigMap},
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]}}}`, head, expression),
		world.Object(`{%sBinding, spec: {policyName: %s, validationActions: [Deny], paramRef: {name: limits, namespace: platform, parameterNotFoundAction: Deny},
			matchResources: {namespaceSelector: {matchLabels: {tier: prod}}}}}`, head, name),
	}
}

var _ = Describe("certifying a live cluster", Ordered, ContinueOnFailure, func() {
	var server *envtest.Server
	var target suites.Live
	var suite string
	ctx := context.Background()
	ground := []*source.Node{
		world.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: prod}}}`),
		world.Object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: platform}, data: {forbidden: red}}`),
		world.Object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: legacy, namespace: shop}, data: {colour: red}}`),
	}
	theirs := rule("their-own-name", "object.?data.?colour.orValue('') != params.data.forbidden")
	has := func(objects ...[]*source.Node) {
		Expect(server.World.Become(ctx, world.Surround(slices.Concat(append(objects, ground)...), nil))).To(Succeed())
	}
	against := func(target suites.Live, depth reports.Depth) *suites.Certification {
		plan, err := suites.Load(suites.Options{Targets: []string{suite}, Mutants: depth})
		Expect(err).NotTo(HaveOccurred())
		certification, err := plan.Against(target)
		Expect(err).NotTo(HaveOccurred())
		return certification
	}

	BeforeAll(func() {
		store, err := components.NewStore("", func(string) {})
		Expect(err).NotTo(HaveOccurred())
		programs, err := store.Get(ctx, components.Kubernetes(components.DefaultKubernetes))
		Expect(err).NotTo(HaveOccurred())
		server, err = envtest.Start(ctx, programs)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Stop)
		dir := GinkgoT().TempDir()
		target = suites.Live{Context: "envtest", Kubeconfig: filepath.Join(dir, "kubeconfig"), Namespaces: []string{"shop"}}
		Expect(os.WriteFile(target.Kubeconfig, server.AdminKubeconfig, 0o600)).To(Succeed())
		object, red := absolute("testdata/objects/configmap.yaml"), map[string]any{"data.colour": "red"}
		suite = writeSuite(dir, "colours", map[string]any{"policies": []any{absolute("testdata/objects/no-red.yaml")}, "cases": []any{
			map[string]any{"name": "blue", "create": object, "expect": "admitted"},
			map[string]any{"name": "red", "create": object, "set": red, "expect": "denied", "by": "no-red", "message": "not allowed"},
			map[string]any{"name": "turned red", "update": object, "set": red, "expect": "denied"},
		}})
	})

	It("passes by the cluster's own policies, and mutates only those that decided, on a twin", func() {
		has(theirs, rule("unrelated", "object.metadata.name != 'other'"), rule("gone", "true")[1:])
		e := against(target, reports.RuleMutants).Run(ctx)
		Expect(troubles(e.Suites[0])).To(BeEmpty())
		Expect(e.Result).To(Equal(reports.Pass), e.Reason)
		Expect(caseOf(e.Suites[0], "red").Exchanges).To(HaveExactElements(HaveField("Answer.Findings", ConsistOf(HaveField("Policy", "their-own-name"))), HaveField("Control", true)))
		Expect(e.Suites[0].Mutants).To(And(HaveLen(3), HaveEach(HaveField("ID", ContainSubstring("/their-own-name/")))))
		Expect(e.Live.Concerns).To(ContainElements(
			And(HaveField("Topic", proof.Dangling), HaveField("Subject", HaveSuffix("Binding/gone"))),
			And(HaveField("Topic", proof.Unselected), HaveField("Text", And(ContainSubstring("default"), Not(ContainSubstring("shop"))))),
			And(HaveField("Topic", proof.Existing), HaveField("Subject", "ConfigMap/shop/legacy")),
		))
		left, err := server.World.REST().Get().AbsPath("/api/v1/namespaces/shop/configmaps").DoRaw(ctx)
		Expect(strings.Count(string(left), `"uid"`), err).To(Equal(1))
	})

	It("names each right that is missing, and works with the roles of its plan", func() {
		limited := target
		var err error
		limited.Kubeconfig, err = server.KubeconfigFor("auditor")
		Expect(err).NotTo(HaveOccurred())
		e := against(limited, reports.RuleMutants).Run(ctx)
		Expect(e.Result).To(Equal(reports.Incomplete))
		Expect(caseOf(e.Suites[0], "red").Detail).To(ContainSubstring("may not list configmaps in shop, create configmaps in shop"))

		intent, err := against(target, reports.RuleMutants).Intent(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(intent.Creates).To(ContainElement(ContainSubstring("a ConfigMap in shop that does nothing")))
		Expect(intent.Roles).NotTo(ContainSubstring("secrets"))
		file, _ := source.NewFile("", "", []byte(intent.Roles))
		roles, err := file.Parse(nil)
		Expect(err).NotTo(HaveOccurred())
		for _, role := range roles {
			roles = append(roles, world.Object(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %sBinding, metadata: %s,
				roleRef: {kind: %[1]s, name: teeth-certify}, subjects: [{kind: User, name: auditor}]}`, role.Ref().Kind, role.Get("metadata").Compact()))
		}
		has(theirs, roles)
		e = against(limited, reports.RuleMutants).Run(ctx)
		Expect(e.Result).To(Equal(reports.Pass), "%s %v", e.Reason, troubles(e.Suites[0]))
	})

	It("counts no denial where the same object without the offence is refused too", func() {
		owners := rule("owners", "has(object.metadata.labels)")
		has(owners)
		s := against(target, reports.NoMutants).Run(ctx).Suites[0]
		Expect(s.Cases).To(HaveEach(And(HaveField("Status", proof.CaseError), HaveField("Detail", And(ContainSubstring("'owners'"), ContainSubstring("--base"))))))

		based := target
		based.Bases = []string{filepath.Join(GinkgoT().TempDir(), "base.yaml")}
		Expect(os.WriteFile(based.Bases[0], []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: ours, labels: {owner: shop}}}"), 0o600)).To(Succeed())
		Expect(troubles(against(based, reports.NoMutants).Run(ctx).Suites[0])).To(ConsistOf(
			HavePrefix("red: in shop: expected denied, but it was admitted"), HavePrefix("turned red: in shop: expected denied")))
	})

	It("judges nothing in a namespace that is not named", func() {
		nowhere := target
		nowhere.Namespaces = nil
		e := against(nowhere, reports.NoMutants).Run(ctx)
		Expect(e.Result).To(Equal(reports.Incomplete))
		Expect(e.Suites[0].Cases).To(And(HaveLen(2), HaveEach(HaveField("Detail", ContainSubstring("give --namespace default")))))
	})

	It("never takes the current context", func() {
		plan, err := suites.Load(suites.Options{Targets: []string{suite}})
		Expect(err).NotTo(HaveOccurred())
		Expect(plan.Against(suites.Live{Kubeconfig: target.Kubeconfig})).Error().To(MatchError(ContainSubstring("give --context")))
		Expect(plan.Against(suites.Live{Kubeconfig: target.Kubeconfig, Context: "envtset"})).Error().To(MatchError(ContainSubstring("envtest")))
	})
})
