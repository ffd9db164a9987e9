//go:build conformance && nightly

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/reports"
)

// lasting is the evidence without its times and places.
func lasting(g Gomega, dir string) string {
	text, err := exec.Command("jq", "del(.. | .volatile?)", filepath.Join(dir, reports.EvidenceFile)).Output()
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func TestKindRunsShardsAsAnIndexedJob(t *testing.T) {
	if os.Getenv("TEETH_CORPORA") == "" {
		t.Skip("TEETH_CORPORA does not name a folder of public corpora")
	}
	g := NewWithT(t)
	corpus, dir := filepath.Join(os.Getenv("TEETH_CORPORA"), "kubescape"), t.TempDir()
	said, _ := finish(t, "run", "provenance", "--cluster", "kind", "--mutants", "none", "--keep")
	_, name := kept(t, said)
	node := name + "-control-plane"
	docker := func(args ...string) string {
		out, err := exec.Command("docker", args...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", out)
		return strings.TrimSpace(string(out))
	}
	kubectl := func(args ...string) string {
		return docker(append([]string{"exec", node, "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"}, args...)...)
	}

	store, err := components.NewStore("", func(string) {})
	g.Expect(err).NotTo(HaveOccurred())
	programs, err := store.Get(t.Context(), components.Kubernetes(components.DefaultKubernetes))
	g.Expect(err).NotTo(HaveOccurred())
	teeth, err := exec.LookPath("teeth")
	g.Expect(err).NotTo(HaveOccurred())
	job, err := os.ReadFile("../../docs/job.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	// The node has this image, which has a shell. A folder of the node stands for the claim.
	image := kubectl("-n", "kube-system", "get", "daemonset/kube-proxy", "-o", "jsonpath={.spec.template.spec.containers[0].image}")
	local := strings.NewReplacer("debian:stable-slim", image, "persistentVolumeClaim: {claimName: teeth}", "hostPath: {path: /var/work}\n      nodeName: "+node)
	g.Expect(os.WriteFile(filepath.Join(dir, "job.yaml"), []byte(local.Replace(string(job))), 0o600)).To(Succeed())
	for from, to := range map[string]string{dir: "", programs.Dir: "bin", corpus: "suites"} {
		docker("exec", node, "mkdir", "-p", "/var/work")
		docker("cp", from+"/.", node+":/var/work/"+to)
	}
	docker("cp", "--follow-link", teeth, node+":/var/work/bin/teeth")
	kubectl("apply", "-f", "/var/work/job.yaml")

	g.Eventually(func() string { return docker("exec", node, "find", "/var/work", "-path", "*/shards/1/evidence.json") }, 5*time.Minute).ShouldNot(BeEmpty())
	kubectl("delete", "pod", "-l", "batch.kubernetes.io/job-completion-index=1", "--grace-period=1")
	g.Eventually(func() string { return kubectl("get", "job/teeth", "-o", "jsonpath={.status.conditions[*].type}") }, 20*time.Minute, 2*time.Second).Should(MatchRegexp("Failed|Complete"))
	g.Expect(kubectl("get", "pod", "-o", `jsonpath={..annotations.batch\.kubernetes\.io/job-index-failure-count}`)).To(ContainSubstring("1"), "the killed pod is tried again")
	docker("cp", node+":/var/work/shards", filepath.Join(dir, "job"))

	ends := func(out string, args ...string) string {
		out = filepath.Join(dir, out)
		said, err := exec.Command("teeth", append(args, "--out", out)...).CombinedOutput()
		g.Expect(exitCode(err)).To(BeElementOf(0, 3), "%s", said)
		return lasting(g, out)
	}
	whole := ends("whole", "run", corpus)
	for _, k := range []string{"1", "2", "3"} {
		ends("local/"+k, "run", corpus, "--shard", k+"/3")
	}
	for _, shards := range []string{"local", "job"} {
		g.Expect(ends("merged", "merge", filepath.Join(dir, shards))).To(Equal(whole), shards)
	}
}
