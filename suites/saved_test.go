package suites_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

const asStored = `
  uid: 6a1f0c1e-5b7e-4c53-9d0e-0c5f4b1f7a10
  resourceVersion: "4711"
  generation: 2
  creationTimestamp: "2026-01-05T10:00:00Z"
  managedFields: [{manager: kubectl, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}]`

// savings are ways in which people save a document.
var savings = map[string]func(string) string{
	"clean.yaml":   func(text string) string { return text },
	"windows.yaml": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	"padded.yml":   func(text string) string { return "# licence\n---\n---\n" + text + "# the end\n---\n" },
	"as.json":      func(text string) string { json, _ := yaml.YAMLToJSON([]byte(text)); return string(json) },
	"kubectl.yaml": func(text string) string {
		if strings.Contains(text, "kind: Suite") {
			return text
		}
		if text = strings.Replace(text, "\nmetadata:", "\nmetadata:"+asStored, 1); !strings.Contains(text, "Binding") {
			text += "status: {observedGeneration: 2}\n"
		}
		return "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + strings.ReplaceAll(text, "\n", "\n  ")
	},
}

var _ = Describe("files as people save them", func() {
	It("give the verdicts and the mutants of clean ones", func() {
		root := filepath.Join(GinkgoT().TempDir(), "Mes règles (2)")
		policies, err := os.ReadFile("../fixtures/provenance/policy.yaml")
		Expect(err).NotTo(HaveOccurred())
		workload, err := os.ReadFile("../fixtures/provenance/deployment.yaml")
		Expect(err).NotTo(HaveOccurred())
		policy, binding, _ := strings.Cut(string(policies), "---\n")
		var targets []string
		for name, save := range savings {
			Expect(os.MkdirAll(root, 0o700)).To(Succeed())
			for file, text := range map[string]string{"policy": policy, "binding": binding, "workload": string(workload), "suite": strings.ReplaceAll(`
apiVersion: teeth/v1
kind: Suite
name: FILE
values: {domain: platform.example, digest: `+strings.Repeat("a", 64)+`}
policies: [policy FILE, binding FILE]
setup: [{apiVersion: v1, kind: Namespace, metadata: {name: inference, labels: {platform.example/provenance-required: "true"}}}]
cases:
  - &pinned {name: pinned, create: workload FILE, expect: admitted}
  - {<<: *pinned, name: tagged, set: {"spec.template.spec.containers[0].image": "web:1"}, expect: denied}
  - {name: no revision, update: workload FILE, unset: [metadata.annotations], expect: denied}
`, "FILE", name)} {
				Expect(os.WriteFile(filepath.Join(root, file+" "+name), []byte(save(text)), 0o600)).To(Succeed())
			}
			targets = append(targets, filepath.Join(root, "suite "+name))
		}
		e := run(suites.Options{Targets: targets, Jobs: 1})
		Expect(e.Suites).To(HaveLen(len(savings)))
		for _, s := range e.Suites {
			Expect(troubles(s)).To(BeEmpty(), s.Name)
			for i, m := range suiteOf(e, "clean.yaml").Mutants {
				Expect(s.Mutants[i]).To(And(HaveField("ID", m.ID), HaveField("CaughtBy", m.CaughtBy)), s.Name)
			}
		}
		Expect(e.Result).To(Equal(reports.Pass))
	})
})
