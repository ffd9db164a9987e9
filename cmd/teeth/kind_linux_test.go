//go:build conformance

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

var provider = cluster.NewProvider(cluster.ProviderWithDocker())

// finish runs teeth to its end, and returns what it printed and its evidence.
func finish(t *testing.T, args ...string) (string, reports.Evidence) {
	t.Helper()
	out := t.TempDir()
	cmd := exec.Command("teeth", append(args, "--out", out)...)
	cmd.Env = append(os.Environ(), "TEETH_CACHE="+cache(t))
	said, _ := cmd.Output()
	var evidence reports.Evidence
	text, err := os.ReadFile(filepath.Join(out, reports.EvidenceFile))
	if err != nil || json.Unmarshal(text, &evidence) != nil {
		t.Fatalf("no evidence: %v\n%s", err, said)
	}
	return string(said), evidence
}

// kept returns the cluster that a run says it has left, and removes that after the test.
func kept(t *testing.T, said string) (kubeconfig, name string) {
	t.Helper()
	m := regexp.MustCompile(`kubectl --kubeconfig (\S+) --context kind-(\S+)`).FindStringSubmatch(said)
	if m == nil {
		t.Fatal("no cluster was kept:\n" + said)
	}
	t.Cleanup(func() { _, _ = provider.Delete(m[2], m[1]), os.Remove(m[1]) })
	return m[1], m[2]
}

// One cluster serves all of this, for making one takes longer than the rest.
func TestKind(t *testing.T) {
	g := NewWithT(t)
	before, err := provider.List()
	g.Expect(err).NotTo(HaveOccurred())
	made := func() []string {
		names, _ := provider.List()
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(before, name) })
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		r := start(t, "run", "provenance", "--cluster", "kind")
		g.Eventually(made, 15*time.Minute, 200*time.Millisecond).Should(HaveLen(1))
		g.Expect(r.Process.Signal(signal)).To(Succeed())
		_ = r.Wait()
		g.Expect(made()).To(HaveLen(map[syscall.Signal]int{syscall.SIGKILL: 1}[signal]), "what %s leaves", signal)
	}

	said, evidence := finish(t, "run", "provenance", "isolation", "config-revision", "testdata/kind", "--cluster", "kind", "--keep")
	kubeconfig, name := kept(t, said)
	g.Expect(made()).To(ConsistOf(name), "the killed run's cluster is removed")

	for _, s := range evidence.Suites {
		g.Expect(s.Cluster).To(Equal("kind"))
		for _, c := range s.Cases {
			g.Expect(c.Status).To(Equal(map[bool]proof.CaseStatus{false: proof.Passed, true: proof.Failed}[c.Name == "meant to fail"]), said)
			if c.Name == "the database is out of reach" {
				g.Expect(c.Probes).To(ConsistOf(And(HaveField("AcrossNodes", true), HaveField("Drop.Reason", "POLICY_DENIED"))))
			}
		}
		if s.Name != "running" {
			g.Expect(s.Mutants).To(HaveEach(HaveField("Status", proof.Caught)), said)
		}
	}
	t.Run("certify", func(t *testing.T) { certify(t, kubeconfig, "kind-"+name) })
}

func builtIn(g Gomega, names ...string) (all []*source.Node) {
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join("../../fixtures", name))
		g.Expect(err).NotTo(HaveOccurred())
		file, _ := source.NewFile(name, name, text)
		objects, err := file.Parse(source.Values{"domain": source.FromValue("platform.example")})
		g.Expect(err).NotTo(HaveOccurred())
		all = append(all, objects...)
	}
	// The workloads are left out, and their namespaces are not.
	return slices.DeleteFunc(world.Surround(all, nil), func(n *source.Node) bool {
		return n.Get("spec", "containers") != nil || n.Get("spec", "template") != nil || n.Ref().Namespace == "kube-system"
	})
}

// snapshot is every object without its status, but for the kinds that a cluster keeps rewriting by itself.
func snapshot(t *testing.T, g Gomega, on *live.Cluster) map[string]string {
	restless := []string{"Event", "Lease", "ComponentStatus", "CiliumIdentity", "CiliumEndpoint", "CiliumNode", "Endpoints", "EndpointSlice"}
	lists, err := on.Client.Discovery().ServerPreferredResources()
	g.Expect(err).NotTo(HaveOccurred())
	all := map[string]string{}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, r := range list.APIResources {
			if slices.Contains(r.Verbs, "list") && !slices.Contains(restless, r.Kind) {
				page, err := on.World.Client().Resource(version.WithResource(r.Name)).List(t.Context(), metav1.ListOptions{})
				g.Expect(err).NotTo(HaveOccurred())
				for _, item := range page.Items {
					object := source.FromValue(item.Object)
					all[object.Ref().String()] = object.Without(source.Keys("status"), source.Keys("metadata", "resourceVersion"), source.Keys("metadata", "managedFields")).Compact()
				}
			}
		}
	}
	return all
}

func certify(t *testing.T, kubeconfig, context string) {
	g := NewWithT(t)
	config, err := live.Context(kubeconfig, context)
	g.Expect(err).NotTo(HaveOccurred())
	on, err := live.Connect(t.Context(), config)
	g.Expect(err).NotTo(HaveOccurred())
	owner, err := world.Open(t.Context(), config)
	g.Expect(err).NotTo(HaveOccurred())
	objects := builtIn(g, "isolation/system.yaml", "isolation/decoys.yaml", "isolation/network.yaml", "isolation/credential.yaml", "provenance/policy.yaml")
	objects = append(objects, world.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {
		platform.example/provenance-required: "true", pod-security.kubernetes.io/enforce: restricted}}}`))
	for i, object := range objects {
		if object.Is("", "Namespace") {
			objects[i], _ = object.Set(source.Keys("metadata", "labels", "pod-security.kubernetes.io/enforce"), source.FromValue("restricted"))
		}
	}
	without := func(ref string) {
		g.Expect(owner.Become(t.Context(), world.Surround(slices.DeleteFunc(slices.Clone(objects), func(n *source.Node) bool { return n.Ref().Named(ref) }), nil))).To(Succeed())
	}
	where := []string{"--kubeconfig", kubeconfig, "--context", context, "--probe-image", relay.Image}
	admission := append([]string{"certify", "provenance", "--namespace", "inference=shop"}, where...)
	network := append([]string{"certify", "isolation", "--namespace", "inference,model-serving,records,elsewhere", "--allow-skips"}, where...)
	failing := func(args []string) (names []string) {
		said, evidence := finish(t, args...)
		for _, c := range evidence.Suites[0].Cases {
			if c.Status == proof.Failed {
				names = append(names, c.Name)
			}
		}
		g.Expect(evidence.Result).To(Equal(map[bool]reports.Result{true: reports.Pass, false: reports.Fail}[names == nil]), said)
		if names == nil {
			g.Expect(evidence.Suites[0].Mutants).NotTo(BeEmpty(), "mutants are tried on a twin")
		}
		return append(names, fmt.Sprint(evidence.Live.Concerns))
	}

	without("")
	g.Eventually(func() ([]*source.Node, error) {
		return on.List(t.Context(), schema.GroupKind{Kind: "ConfigMap"}, "shop", "")
	}, time.Minute).ShouldNot(BeEmpty())
	var before map[string]string
	g.Eventually(func() bool { // until the controllers have furnished the new namespaces
		earlier := before
		before = snapshot(t, g, on)
		return fmt.Sprint(earlier) == fmt.Sprint(before)
	}, time.Minute).Should(BeTrue())
	g.Expect(failing(admission)).To(HaveLen(1))
	g.Expect(failing(network)).To(ConsistOf(Not(ContainSubstring("not enforced"))))
	g.Expect(snapshot(t, g, on)).To(Equal(before))

	r := start(t, network...)
	g.Eventually(func() ([]*source.Node, error) {
		return on.List(t.Context(), schema.GroupKind{Kind: "Pod"}, "records", "")
	}, time.Minute, 20*time.Millisecond).ShouldNot(BeEmpty())
	g.Expect(r.Process.Signal(syscall.SIGINT)).To(Succeed())
	g.Expect(exitCode(r.Wait())).To(Equal(4))
	g.Expect(snapshot(t, g, on)).To(Equal(before))

	without("ValidatingAdmissionPolicyBinding/provenance")
	g.Expect(failing(admission)).To(ContainElements("a tag alone is refused", ContainSubstring("no binding names it")))
	without("NetworkPolicy/inference-egress")
	g.Expect(failing(network)).To(ContainElements("the database is out of reach", ContainSubstring("accepted, not enforced")))
}
