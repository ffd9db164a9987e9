package suites_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

var _ = Describe("a watched suite", func() {
	It("is judged anew after each edit, and outlives a broken file", func() {
		dir := GinkgoT().TempDir()
		policy, err := os.ReadFile("testdata/objects/no-red.yaml")
		Expect(err).NotTo(HaveOccurred())
		save := func(old, edited string) {
			Expect(os.WriteFile(filepath.Join(dir, "next"), []byte(strings.Replace(string(policy), old, edited, 1)), 0o600)).To(Succeed())
			Expect(os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "policy.yaml"))).To(Succeed())
		}
		save("", "")
		plan, err := suites.Load(suites.Options{Targets: []string{writeSuite(dir, "watched", map[string]any{
			"policies": []any{"policy.yaml"},
			"cases":    []any{map[string]any{"name": "red", "create": absolute("testdata/objects/configmap.yaml"), "set": map[string]any{"data.colour": "red"}, "expect": "denied"}},
		})}})
		Expect(err).NotTo(HaveOccurred())

		ctx, stop := context.WithCancel(context.Background())
		told := make(chan string, 100)
		go func() {
			defer close(told)
			plan.Watch(ctx, func(e *reports.Evidence, err error) {
				if err != nil {
					told <- err.Error()
				} else {
					told <- string(e.Result) + " with mutants " + string(e.Mutants)
				}
			})
		}()
		DeferCleanup(func() {
			stop()
			Eventually(told, time.Minute).Should(BeClosed())
		})
		next := func() (text string) {
			Eventually(told, 15*time.Minute).Should(Receive(&text))
			return text
		}

		Expect([]string{next(), next()}).To(Equal([]string{"pass with mutants none", "pass with mutants rules"}))
		save("'red'", "'rot'")
		Expect(next()).To(Equal("fail with mutants none"))
		save("[Deny]", "[Deny")
		Expect(next()).To(ContainSubstring("not valid YAML"))
		save("  validations:\n", "  validations:\n    - expression: size(object.data) < 9\n")
		Expect([]string{next(), next()}).To(Equal([]string{"pass with mutants none", "toothless with mutants rules"}))
	})
})
