// Package docs holds the manual to the product.
package docs

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/formats"
	"github.com/proof-of-teeth/teeth/suites"
)

func read(g Gomega, name string) string {
	text, err := os.ReadFile(name)
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func TestEachBuiltInSuiteHasItsPage(t *testing.T) {
	g := NewWithT(t)
	plan, err := suites.Load(suites.Options{Targets: suites.BuiltIn()})
	g.Expect(err).NotTo(HaveOccurred())
	for _, outline := range plan.Outlines() {
		var page strings.Builder
		g.Expect(formats.WriteSuitePage(&page, outline)).To(Succeed())
		g.Expect(read(g, "suites/"+outline.Name+".md")).To(Equal(page.String()), "run `make docs`")
		g.Expect(read(g, "conformance.md")).To(ContainSubstring("(suites/" + outline.Name + ".md)"))
	}
}

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	example = regexp.MustCompile("(?s)(?:as `(\\S+)`:\n\n)?```(yaml|console)\n(.*?)```")
)

func TestLinksLeadSomewhereAndExamplesAreYAML(t *testing.T) {
	g := NewWithT(t)
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		text := read(g, page)
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if g.Expect(target).To(BeAnExistingFile(), page); m[2] != "" {
				var anchors []string
				for _, h := range heading.FindAllStringSubmatch(read(g, target), -1) {
					anchors = append(anchors, "#"+strings.NewReplacer("`", "", " ", "-").Replace(strings.ToLower(h[1])))
				}
				g.Expect(anchors).To(ContainElement(m[2]), page)
			}
		}
		for _, m := range example.FindAllStringSubmatch(text, -1) {
			if err := yaml.NewDecoder(strings.NewReader(m[3])).Decode(new(any)); m[2] == "yaml" && !errors.Is(err, io.EOF) {
				g.Expect(err).NotTo(HaveOccurred(), "%s:\n%s", page, m[3])
			}
		}
	}
}

func TestTheTutorialGoesAsItSays(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("TEETH_COMPONENTS", "build")
	dir, program := t.TempDir(), filepath.Join(t.TempDir(), "teeth")
	built, err := exec.Command("go", "build", "-o", program, "../cmd/teeth").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", built)
	var said []byte
	for _, m := range example.FindAllStringSubmatch(read(g, "tutorial.md"), -1) {
		if m[2] == "yaml" {
			g.Expect(os.WriteFile(filepath.Join(dir, m[1]), []byte(m[3]), 0o600)).To(Succeed())
			continue
		}
		for line := range strings.Lines(m[3]) {
			if command, ok := strings.CutPrefix(line, "$ teeth "); ok {
				cmd := exec.Command(program, strings.Fields(command)...)
				cmd.Dir = dir
				said, _ = cmd.CombinedOutput()
			} else {
				g.Expect(string(said)).To(ContainSubstring(strings.TrimSpace(line)))
			}
		}
	}
	g.Expect(reports.Read(filepath.Join(dir, "teeth-report"))).To(HaveField("Result", reports.Pass))
}

func TestTheProjectsOwnWorkflowsHold(t *testing.T) {
	plan, err := suites.Load(suites.Options{Targets: []string{"../.github"}, Mutants: reports.AllMutants, MinScore: new(100.0)})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Run(t.Context()).Result).To(Equal(reports.Pass))
}
