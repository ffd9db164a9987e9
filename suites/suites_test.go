package suites_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

func TestSuites(t *testing.T) {
	t.Setenv("TEETH_COMPONENTS", "build")
	RegisterFailHandler(Fail)
	RunSpecs(t, "suites on real servers")
}

// Ginkgo keeps quiet about a spec that skips itself.
var _ = ReportAfterEach(func(spec SpecReport) {
	if spec.State == types.SpecStateSkipped && spec.Failure.Message != "" {
		fmt.Printf("\n--- SKIP: %s: %s\n", spec.FullText(), spec.Failure.Message)
	}
})

func run(options suites.Options) *reports.Evidence {
	GinkgoHelper()
	plan, err := suites.Load(options)
	Expect(err).NotTo(HaveOccurred())
	return plan.Run(context.Background())
}

// once shares a run among the specs that look at it.
func once(options suites.Options) func() *reports.Evidence {
	return sync.OnceValue(func() *reports.Evidence { return run(options) })
}

func pick[T any](items []T, what string, matches func(T) bool) T {
	GinkgoHelper()
	i := slices.IndexFunc(items, matches)
	Expect(i).NotTo(Equal(-1), "there is no %s", what)
	return items[i]
}

func suiteOf(e *reports.Evidence, name string) reports.Suite {
	GinkgoHelper()
	return pick(e.Suites, "suite "+name, func(s reports.Suite) bool { return s.Name == name })
}

func caseOf(s reports.Suite, name string) reports.Case {
	GinkgoHelper()
	return pick(s.Cases, "case "+name, func(c reports.Case) bool { return c.Name == name })
}

func mutantOf(s reports.Suite, id string) reports.Mutant {
	GinkgoHelper()
	return pick(s.Mutants, "mutant "+id, func(m reports.Mutant) bool { return m.ID == id })
}

func mutantsWith(s reports.Suite, status proof.MutantStatus) []reports.Mutant {
	return slices.DeleteFunc(slices.Clone(s.Mutants), func(m reports.Mutant) bool { return m.Status != status })
}

// troubles lists what keeps a suite from passing, for a readable failure.
func troubles(s reports.Suite) (found []string) {
	for _, c := range s.Cases {
		if c.Status != proof.Passed {
			found = append(found, c.Name+": "+c.Detail)
		}
	}
	for _, m := range s.Mutants {
		if m.Level != proof.Fine && m.Status != proof.Caught && m.Status != proof.Redundant && m.Status != proof.Ignored {
			found = append(found, m.ID+": "+string(m.Status)+": "+m.Detail)
		}
	}
	return found
}

// stable is a value as JSON, without what stands under keys named volatile.
func stable(v any) string {
	GinkgoHelper()
	text, err := json.Marshal(v)
	Expect(err).NotTo(HaveOccurred())
	var tree any
	Expect(json.Unmarshal(text, &tree)).To(Succeed())
	var strip func(any)
	strip = func(n any) {
		switch n := n.(type) {
		case map[string]any:
			delete(n, "volatile")
			for _, child := range n {
				strip(child)
			}
		case []any:
			for _, child := range n {
				strip(child)
			}
		}
	}
	strip(tree)
	text, err = json.MarshalIndent(tree, "", " ")
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func corpus(name string) string {
	GinkgoHelper()
	root := os.Getenv("TEETH_CORPORA")
	if root == "" {
		Skip("TEETH_CORPORA does not name a folder of public corpora")
	}
	return filepath.Join(root, name)
}

// writeSuite saves a suite, given as Go values, and returns its path.
func writeSuite(dir, name string, suite map[string]any) string {
	GinkgoHelper()
	suite["apiVersion"], suite["kind"], suite["name"] = "teeth/v1", "Suite", name
	text, err := json.MarshalIndent(suite, "", " ")
	Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(dir, name+".teeth.yaml")
	Expect(os.WriteFile(path, text, 0o600)).To(Succeed())
	return path
}

func absolute(path string) string {
	GinkgoHelper()
	path, err := filepath.Abs(path)
	Expect(err).NotTo(HaveOccurred())
	return path
}
