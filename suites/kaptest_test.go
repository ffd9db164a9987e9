package suites_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

func casesOf(e *reports.Evidence) (all []reports.Case) {
	for _, s := range e.Suites {
		all = append(all, s.Cases...)
	}
	return all
}

var _ = Describe("the kaptest corpus", func() {
	It("is reported case by case with why no server installs it", func() {
		e := run(suites.Options{Targets: []string{corpus("kaptest")}, Jobs: 1})
		Expect(e.Result).To(Equal(reports.Incomplete))
		want := map[string]int{"does not serve ValidatingAdmissionPolicy in admissionregistration.k8s.io/v1beta1": 3, "messageExpression": 2, "ConfigMap.data of type string": 2}
		causes := map[string]int{}
		for _, c := range casesOf(e) {
			Expect(c.Status).To(Equal(proof.CaseError))
			for cause := range want {
				if strings.Contains(c.Detail, cause) {
					causes[cause]++
				}
			}
		}
		Expect(causes).To(Equal(want))
	})

	It("fails for its wrong API group once it is repaired, and passes once that is too", func() {
		dir := filepath.Join(GinkgoT().TempDir(), "kaptest")
		Expect(os.CopyFS(dir, os.DirFS(corpus("kaptest")))).To(Succeed())
		repair := func(pairs ...string) *reports.Evidence {
			for _, file := range glob(dir + "/**/*.yaml") {
				text, err := os.ReadFile(file)
				Expect(err).NotTo(HaveOccurred())
				Expect(os.WriteFile(file, []byte(strings.NewReplacer(pairs...).Replace(string(text))), 0o600)).To(Succeed())
			}
			return run(suites.Options{Targets: []string{dir}, Mutants: reports.NoMutants, Jobs: 2})
		}
		e := repair("/v1beta1", "/v1", "+ variables.maxReplicas", "+ string(variables.maxReplicas)", "maxReplicas: 6", `maxReplicas: "6"`)
		Expect(e.Result).To(Equal(reports.Fail))
		Expect(casesOf(e)).To(HaveLen(7))
		for _, c := range casesOf(e) {
			if Expect(c.Observed).To(Equal(proof.Admitted)); c.Expected != proof.Admitted {
				Expect(c.Causes).To(ContainElement(HaveField("Text", ContainSubstring(`its apiGroups are [""], not "apps"`))))
			}
		}
		Expect(repair(`apiGroups: [""]`, `apiGroups: [apps]`).Result).To(Equal(reports.Pass))
	})
})
