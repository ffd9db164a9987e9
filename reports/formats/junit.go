package formats

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
)

// The types follow the schema of Jenkins's xUnit plugin, which most readers take.
type (
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	junitRun struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Skipped int         `xml:"skipped,attr"`
		Time    string      `xml:"time,attr"`
		Cases   []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Class   string      `xml:"classname,attr"`
		Name    string      `xml:"name,attr"`
		Skipped *junitFault `xml:"skipped"`
		Error   *junitFault `xml:"error"`
		Failure *junitFault `xml:"failure"`
	}
	junitFault struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// add counts what cannot be judged as an error, and what does not bear on the result as skipped.
func (s *junitSuite) add(class, name string, items []attention.Item) {
	c := junitCase{Class: s.Name + "." + class, Name: name}
	for _, item := range items {
		fault := &junitFault{Message: item.Title, Text: item.Detail}
		if item.File != "" {
			fault.Text = strings.TrimSpace(item.String() + "\n" + item.Detail)
		}
		switch {
		case item.Severity == attention.Warning:
			c.Skipped, s.Skipped = fault, s.Skipped+1
		case item.Result() == reports.Incomplete:
			c.Error, s.Errors = fault, s.Errors+1
		default:
			c.Failure, s.Failures = fault, s.Failures+1
		}
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}

func writeJUnit(w io.Writer, e *reports.Evidence) error {
	run := junitRun{Name: "teeth"}
	for i := range e.Suites {
		s := &e.Suites[i]
		suite := &junitSuite{Name: s.Title(), Time: fmt.Sprintf("%.3f", s.Volatile.Seconds)}
		for _, c := range s.Cases {
			suite.add("cases", c.Name, attention.OfCase(e, s, c))
		}
		for _, m := range s.Mutants {
			suite.add("mutants", m.ID, attention.OfMutant(s, m))
		}
		for _, item := range attention.OfSuite(e, s) {
			suite.add("rules", item.Subject, []attention.Item{item})
		}
		run.Suites = append(run.Suites, suite)
	}
	// A reader that counts failures must find one wherever the run does not pass.
	if e.Reason != "" || e.Result != reports.Pass && !slices.ContainsFunc(run.Suites, func(s *junitSuite) bool { return s.Failures+s.Errors > 0 }) {
		whole := &junitSuite{Name: "teeth", Time: "0", junitCounts: junitCounts{Tests: 1, Errors: 1}}
		whole.Cases = []junitCase{{Class: "teeth", Name: "the run", Error: &junitFault{Message: string(e.Result), Text: e.Reason}}}
		run.Suites = append(run.Suites, whole)
	}
	for _, s := range run.Suites {
		run.junitCounts = junitCounts{run.Tests + s.Tests, run.Failures + s.Failures, run.Errors + s.Errors}
	}
	text, err := xml.MarshalIndent(run, "", " ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
