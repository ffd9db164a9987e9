package suites_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

func glob(pattern string) []string {
	GinkgoHelper()
	files, err := doublestar.FilepathGlob(pattern)
	Expect(err).NotTo(HaveOccurred())
	return files
}

var _ = Describe("public corpora", func() {
	It("kubescape: every case passes, and exactly the known validations survive", func() {
		dir := corpus("kubescape")
		text, err := os.ReadFile(filepath.Join(dir, "answers.json"))
		Expect(err).NotTo(HaveOccurred())
		var answers map[string]struct {
			Cases     int
			Toothless []int
		}
		Expect(json.Unmarshal(text, &answers)).To(Succeed())

		e := run(suites.Options{Targets: []string{dir}})
		Expect(e.Suites).To(HaveLen(len(answers)))
		for _, s := range e.Suites {
			Expect(s.Cases).To(And(HaveLen(answers[s.Name].Cases), HaveEach(HaveField("Status", proof.Passed))), s.Name)
			var want, got []string
			for _, index := range answers[s.Name].Toothless {
				want = append(want, fmt.Sprintf("remove-validation spec.validations[%d]", index))
			}
			if s.Name == "c-0020-2" { // it denies nothing
				want = append(want, "remove-policy ", "remove-binding ")
			}
			for _, m := range s.Mutants {
				if m.Status != proof.Caught {
					Expect(m.Status).To(Equal(proof.Survived), m.ID)
					got = append(got, m.Operator+" "+m.Path)
				}
			}
			Expect(got).To(ConsistOf(want), s.Name)
		}
		Expect(e.Result).To(Equal(reports.Toothless))
	})

	It("gateway-api: the valid files are admitted and the invalid ones denied", func() {
		dir := corpus("gateway-api")
		var cases []any
		for folder, verdict := range map[string]string{"valid": "admitted", "invalid": "denied"} {
			for _, file := range glob(filepath.Join(dir, folder, "**", "*.yaml")) {
				cases = append(cases, map[string]any{"name": strings.TrimPrefix(file, dir), "create": file, "expect": verdict})
			}
		}
		crds := slices.DeleteFunc(glob(filepath.Join(dir, "crds", "*.yaml")), func(file string) bool { return strings.Contains(file, "safeupgrades") })
		file := writeSuite(GinkgoT().TempDir(), "gateway-api", map[string]any{"policies": crds, "cases": cases})

		s := run(suites.Options{Targets: []string{file}, Mutants: reports.NoMutants}).Suites[0]
		Expect(troubles(s)).To(BeEmpty())
		Expect(s.Cases).To(HaveLen(81 + 32))
	})
})
