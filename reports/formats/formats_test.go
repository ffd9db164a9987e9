package formats

import (
	"bytes"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	testresult "github.com/in-toto/attestation/go/predicates/test_result/v0"
	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/joshdk/go-junit"
	. "github.com/onsi/gomega"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup2html "github.com/yuin/goldmark/renderer/html"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/proof-of-teeth/teeth/reports"
)

// sample has a failed case, whose name is syntax in every format, and a survivor.
func sample(g Gomega) (e *reports.Evidence, hostile string) {
	e, err := reports.Read("../testdata")
	g.Expect(err).NotTo(HaveOccurred())
	return e, e.Suites[0].Cases[0].Name
}

func drawn(g Gomega, name string, e *reports.Evidence) []byte {
	var text bytes.Buffer
	g.Expect(All[slices.IndexFunc(All, func(f Format) bool { return f.Name == name })].Write(&text, e)).To(Succeed())
	return text.Bytes()
}

func TestJUnit(t *testing.T) {
	g := NewWithT(t)
	e, hostile := sample(g)
	e.Suites[0].Cases[0].Detail += "\x00\x1b[0m"
	suites, err := junit.Ingest(drawn(g, "junit", e))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(suites[0].Tests).To(ConsistOf(And(HaveField("Name", hostile), HaveField("Status", junit.StatusFailed))))
	g.Expect(suites[1].Tests).To(ContainElement(And(HaveField("Name", HavePrefix("remove-validation/")), HaveField("Status", junit.StatusFailed))))

	suites, err = junit.Ingest(drawn(g, "junit", &reports.Evidence{Result: reports.Incomplete}))
	g.Expect(suites, err).To(ConsistOf(HaveField("Totals.Error", 1)), "a run without a case is no pass")
}

// publishedSchema is OASIS's. go-sarif has it as a constant, and would check only what it writes itself.
func publishedSchema(g Gomega) *jsonschema.Schema {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	g.Expect(err).NotTo(HaveOccurred())
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	g.Expect(err).NotTo(HaveOccurred())
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text[bytes.IndexByte(text, '{') : bytes.LastIndexByte(text, '}')+1]))
	g.Expect(err).NotTo(HaveOccurred())
	compiler := jsonschema.NewCompiler()
	g.Expect(compiler.AddResource("sarif.json", document)).To(Succeed())
	return compiler.MustCompile("sarif.json")
}

func TestSARIF(t *testing.T) {
	g := NewWithT(t)
	e, _ := sample(g)
	schema := publishedSchema(g)
	for _, e := range []*reports.Evidence{e, {Result: reports.Incomplete, Reason: "stopped"}} {
		report, err := jsonschema.UnmarshalJSON(bytes.NewReader(drawn(g, "sarif", e)))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(schema.Validate(report)).To(Succeed())
	}
	g.Expect(string(drawn(g, "sarif", e))).To(And(ContainSubstring(`\\[a\\](b) {{0}}`), MatchRegexp(`"uri": "sample.teeth.yaml"\s*},\s*"region": {\s*"startLine": 14`)))
}

func TestMarkdown(t *testing.T) {
	g := NewWithT(t)
	e, hostile := sample(g)
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup2html.WithUnsafe()))
	g.Expect(github.Convert(drawn(g, "markdown", e), &page)).To(Succeed())
	g.Expect(page.String()).To(And(HavePrefix("<h2>teeth: fail</h2>"), ContainSubstring("<td>toothless"), Not(MatchRegexp("<script|<img|<a "))))
	g.Expect(html.UnescapeString(page.String())).To(ContainSubstring(hostile))
}

func TestAnnotations(t *testing.T) {
	g := NewWithT(t)
	e, _ := sample(g)
	e.Suites[0].Cases[0].Detail = "one\n::set-output name=x::two"
	lines := strings.Split(strings.TrimSpace(string(drawn(g, "github", e))), "\n")
	g.Expect(lines).To(HaveEach(MatchRegexp(`^::(error|warning) (file=[^,:]+,line=\d+,)?title=[^,:]+::[^\r]+$`)))
	g.Expect(lines[0]).To(And(ContainSubstring("100%25%2C é %3A%3Aerror"), ContainSubstring("::one%0A::set-output")))
}

func TestStatement(t *testing.T) {
	g := NewWithT(t)
	e, hostile := sample(g)
	var statement intoto.Statement
	g.Expect(protojson.Unmarshal(drawn(g, "in-toto", e), &statement)).To(Succeed())
	g.Expect(statement.Validate()).To(Succeed())
	g.Expect(statement.GetSubject()).To(HaveLen(3))
	predicate, err := json.Marshal(statement.GetPredicate())
	g.Expect(err).NotTo(HaveOccurred())
	var result testresult.TestResult
	g.Expect(protojson.Unmarshal(predicate, &result)).To(Succeed())
	g.Expect(result.GetResult()).To(Equal("FAILED"))
	g.Expect(result.GetFailedTests()).To(ContainElement(ContainSubstring(hostile)))
}

func TestAReportThatCannotBeWrittenTakesTheOthersWithIt(t *testing.T) {
	g := NewWithT(t)
	e, _ := sample(g)
	dir := t.TempDir()
	g.Expect(Save(t.Context(), e, dir, nil)).To(Succeed())
	blocked := filepath.Join(dir, "summary.md")
	g.Expect(os.Remove(blocked)).To(Succeed())
	g.Expect(os.MkdirAll(filepath.Join(blocked, "in the way"), 0o700)).To(Succeed())
	g.Expect(Save(t.Context(), e, dir, nil)).NotTo(Succeed())
	g.Expect(filepath.Glob(filepath.Join(dir, "*"))).To(ConsistOf(blocked))
}
