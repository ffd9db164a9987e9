// Package specs cuts a run into the tests that an adapter declares before it starts.
package specs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

// Outcome is what became of one test. Both are empty for a pass.
type Outcome struct{ Failure, Skip string }

// Spec is one test. The first whose outcome is asked for starts the run, which all of them share.
type Spec struct {
	Name    string
	Outcome func(context.Context) Outcome
}

// Suite is a spec for each case, each sabotage and each rule mutant, and a last one for its result.
type Suite struct {
	Name  string
	Specs []Spec
}

// Load reads the suites, and starts nothing.
func Load(options suites.Options) (all []Suite, _ error) {
	plan, err := suites.Load(options)
	if err != nil {
		return nil, err
	}
	var once sync.Once
	var evidence *reports.Evidence
	for _, o := range plan.Outlines() {
		suite := Suite{Name: o.Name}
		add := func(name string, judge func(*reports.Suite) Outcome) {
			suite.Specs = append(suite.Specs, Spec{name, func(ctx context.Context) Outcome {
				once.Do(func() { evidence = plan.Run(ctx) })
				return overVersions(evidence, o.Name, judge)
			}})
		}
		for _, name := range o.Cases {
			add(name, func(s *reports.Suite) Outcome { return ofCase(evidence, s, name) })
		}
		for _, m := range o.Mutants {
			if m.Level != proof.Fine {
				add("catches "+m.ID, func(s *reports.Suite) Outcome { return ofMutant(s, m.ID) })
			}
		}
		add("has the result pass", func(s *reports.Suite) Outcome { return ofSuite(evidence, s) })
		all = append(all, suite)
	}
	return all, nil
}

func overVersions(e *reports.Evidence, name string, judge func(*reports.Suite) Outcome) (worst Outcome) {
	for i := range e.Suites {
		if s := &e.Suites[i]; s.Name == name {
			o := judge(s)
			if o.Failure != "" && s.Minor != "" {
				o.Failure = "on " + s.Minor + ": " + o.Failure
			}
			worst = Outcome{cmp.Or(worst.Failure, o.Failure), cmp.Or(worst.Skip, o.Skip)}
		}
	}
	return worst
}

func ofCase(e *reports.Evidence, s *reports.Suite, name string) Outcome {
	for _, c := range s.Cases {
		switch {
		case c.Name != name:
		case c.Status == proof.Passed:
			return Outcome{}
		case c.Status == proof.Skipped && e.AllowSkips:
			return Outcome{Skip: c.Detail}
		default:
			return Outcome{Failure: strings.TrimSpace(fmt.Sprintf("%s:%d: %s: %s\n%s", s.Locate(c.File), c.Line, c.Status, c.Detail, c.Diff))}
		}
	}
	return Outcome{Failure: "it was not judged"}
}

func ofMutant(s *reports.Suite, id string) Outcome {
	for _, m := range s.Mutants {
		switch {
		case m.ID != id:
		case m.Status == proof.Caught:
			return Outcome{}
		case m.Status == proof.Ignored || m.Status == proof.Redundant:
			return Outcome{Skip: fmt.Sprintf("%s: %s", m.Status, m.Detail)}
		default:
			return Outcome{Failure: fmt.Sprintf("%s:%d: %s: %s\n%s\n%s", s.Locate(m.File), m.Line, m.Status, m.Description, m.Detail, m.Diff)}
		}
	}
	return Outcome{Skip: "it was not tried, because a case did not pass"}
}

// ofSuite fails for whatever the other specs do not show, such as a score that is too low.
func ofSuite(e *reports.Evidence, s *reports.Suite) Outcome {
	if e.Result == reports.Pass || s.Result == reports.Pass && e.Reason == "" {
		return Outcome{}
	}
	alone := *e
	alone.Suites, alone.Result = []reports.Suite{*s}, s.Result
	if e.Reason != "" {
		alone.Result = e.Result
	}
	var text strings.Builder
	_ = terminal.Write(&text, &alone) // a Builder takes all
	return Outcome{Failure: text.String()}
}
