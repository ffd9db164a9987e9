// Package page shows the evidence as one HTML page that needs nothing else.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/compare"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
	"github.com/proof-of-teeth/teeth/reports/internal/grid"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"anchor": anchor, "pretty": pretty, "grid": grid.Of, "graph": drawGraph, "join": strings.Join,
		"slug": func(status any) string { return strings.ReplaceAll(fmt.Sprint(status), " ", "-") },
	}).Parse(layout))
})

// mostItems bounds the list at the top. Each suite has all of its own.
const mostItems = 50

type overview struct {
	*reports.Evidence
	Style        template.CSS
	Script       template.JS
	Policy       string
	Meaning      string
	Cases, Tried attention.Counts
	Items        []attention.Item
	More         int
	Differences  []compare.Difference
	Tables       []attention.Table
	Sections     []section
	Gaps         []gap
}

type section struct {
	*reports.Suite
	CaseCounts, MutantCounts attention.Counts
	Sources                  []listing
	Groups                   []group
}

// group is the mutants of one status.
type group struct {
	Status  reports.MutantStatus
	Mutants []reports.Mutant
}

type gap struct {
	Text   string
	Suites []string
}

var meanings = map[reports.Result]string{
	reports.Pass:       "Every case passed, and no sabotage or rule mutant survived.",
	reports.Fail:       "A case did not get the verdict that it expects.",
	reports.Toothless:  "The cases pass, but a rule was never seen to bite, or the score is too low.",
	reports.Incomplete: "Something could not be judged, so this is no pass.",
}

// Write renders the page.
func Write(w io.Writer, e *reports.Evidence) error {
	items := attention.All(e)
	o := overview{
		Evidence: e, Style: template.CSS(style), Script: template.JS(script), Meaning: meanings[e.Result],
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", hashed(style), hashed(script)),
		Items:  items[:min(len(items), mostItems)], More: max(0, len(items)-mostItems), Differences: compare.Versions(e), Tables: attention.Conformance(e),
	}
	if o.Cases, o.Tried = attention.Tally(e.Suites...); e.Result == reports.Pass && len(o.Tried) == 0 {
		o.Meaning = "Every case passed. No mutant was tried."
	}
	for i := range e.Suites {
		s := &e.Suites[i]
		o.Sections = append(o.Sections, newSection(s))
		for _, text := range s.NotObserved {
			j := slices.IndexFunc(o.Gaps, func(g gap) bool { return g.Text == text })
			if j < 0 {
				j, o.Gaps = len(o.Gaps), append(o.Gaps, gap{Text: text})
			}
			if !slices.Contains(o.Gaps[j].Suites, s.Name) {
				o.Gaps[j].Suites = append(o.Gaps[j].Suites, s.Name)
			}
		}
	}
	return page().Execute(w, o)
}

func newSection(s *reports.Suite) section {
	one := section{Suite: s, Sources: listings(s)}
	one.CaseCounts, one.MutantCounts = attention.Tally(*s)
	for _, status := range []reports.MutantStatus{proof.Survived, proof.MutantError, proof.Unviable, proof.Redundant, proof.Ignored, proof.Caught} {
		if own := slices.DeleteFunc(slices.Clone(s.Mutants), func(m reports.Mutant) bool { return m.Status != status }); len(own) > 0 {
			one.Groups = append(one.Groups, group{status, own})
		}
	}
	return one
}

func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// anchor is the id of a suite's section, or of a case or a mutant in it.
func anchor(s *reports.Suite, subject string) string {
	return fmt.Sprintf("at-%.6x", sha256.Sum256([]byte(s.Title()+"\n"+subject)))
}

func pretty(raw json.RawMessage) string {
	tree, err := source.FromJSON(raw)
	if err != nil {
		return string(raw)
	}
	return tree.YAML()
}
