//go:build conformance

package page

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/reports"
)

// open shows the page in a Chromium that can resolve no name.
func open(t *testing.T, e *reports.Evidence) *rod.Page {
	t.Helper()
	g := NewWithT(t)
	var text bytes.Buffer
	g.Expect(Write(&text, e)).To(Succeed())
	file := filepath.Join(t.TempDir(), "report.html")
	g.Expect(os.WriteFile(file, text.Bytes(), 0o600)).To(Succeed())
	program, err := exec.LookPath("chromium")
	g.Expect(err).NotTo(HaveOccurred())
	chromium := launcher.New().Bin(program).Leakless(false).NoSandbox(true).Set("host-resolver-rules", "MAP * ~NOTFOUND").Set("no-proxy-server")
	browser := rod.New().ControlURL(chromium.MustLaunch()).MustConnect()
	t.Cleanup(func() { _ = browser.Close(); chromium.Cleanup() })
	return browser.Timeout(3 * time.Minute).MustPage("file://" + file).MustWaitLoad()
}

func TestConformanceThePageWorksInChromium(t *testing.T) {
	g := NewWithT(t)
	e, err := reports.Read("../testdata")
	g.Expect(err).NotTo(HaveOccurred())
	many := reports.Suite{Name: "many", Result: reports.Pass, Cases: e.Suites[1].Cases[:1]}
	for i := range 10_000 {
		m := e.Suites[1].Mutants[0]
		m.ID = fmt.Sprintf("mutant-%05d", i)
		many.Mutants = append(many.Mutants, m)
	}
	e.Suites = append(e.Suites, many)
	p := open(t, e)
	text := func(selector string) string { return p.MustElement(selector).MustText() }
	count := func(selector string) int { return len(p.MustElements(selector)) }

	g.Expect(text("body > :first-child h1")).To(Equal("Fail"))
	g.Expect(count("img, main script")).To(BeZero(), "a user's text stays text")
	g.Expect(text("#attention a")).To(ContainSubstring(e.Suites[0].Cases[0].Name))
	g.Expect(text("table.rules")).To(MatchRegexp(`(?s)R1.*toothless.*R2.*proven.*R3.*manual`))

	// By keyboard: past the links of the navigation to the first finding, and into it.
	for range count("nav a") + 1 {
		p.Keyboard.MustType(input.Tab)
	}
	p.Keyboard.MustType(input.Enter)
	p.MustElement("svg g.leak").MustWaitVisible()

	p.MustElement("#" + anchor(&e.Suites[1], "") + " > summary").MustClick()
	g.Expect(text(".marked")).To(ContainSubstring("'pink'"))
	p.MustElement("#" + anchor(&e.Suites[1], "one port is open") + " > summary").MustClick()
	g.Expect(text(".grid")).To(MatchRegexp(`(?s)web:80\s*connected.*web:81\s*blocked`))

	p.Keyboard.MustType(input.Slash)
	p.MustInsertText("mutant-0999")
	g.Eventually(func() string { return text("#found") }, time.Minute).Should(Equal("10 found"))
	p.MustElement("#find").MustSelectAllText().MustInput("red is refused")
	row := p.MustElement("#" + anchor(&e.Suites[1], "red is refused"))
	g.Expect(row.MustText()).NotTo(ContainSubstring("colour: red"))
	row.MustElement("summary").MustClick()
	g.Expect(row.MustText()).To(And(ContainSubstring("colour: red"), ContainSubstring("<img src=x onerror=alert(1)>")))

	background := func(scheme string) string {
		g.Expect(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(p)).To(Succeed())
		return p.MustEval(`() => getComputedStyle(document.body).backgroundColor`).Str()
	}
	g.Expect(background("dark")).NotTo(Equal(background("light")))
	printed, err := p.PDF(&proto.PagePrintToPDF{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.ReadAll(printed)).To(HavePrefix("%PDF"))
}
