// Package reports holds the evidence of a run. Every report is drawn from it alone.
package reports

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The vocabulary of the evidence.
type (
	// Verdict is what a judge made of a case, such as "denied".
	Verdict = proof.Verdict
	// CaseStatus is "passed", "failed", "skipped" or "error".
	CaseStatus = proof.CaseStatus
	// Level is "sabotage", "rule" or "fine".
	Level = proof.Level
	// MutantStatus is "caught", "survived", "redundant", "unviable", "ignored" or "error".
	MutantStatus = proof.MutantStatus
	// Position is a line of a file, named relative to its suite.
	Position = source.Position
	// Note is a remark about a position.
	Note = proof.Note
	// Component is a program that gave verdicts.
	Component = proof.Component
	// Record is what was asked and answered to judge a case.
	Record = proof.Record
)

// Result is the outcome of a suite or of a run.
type Result string

// The results.
const (
	Pass       Result = "pass"
	Fail       Result = "fail"
	Toothless  Result = "toothless"
	Incomplete Result = "incomplete"
)

// Worst returns the result that wins where several apply.
func Worst(results ...Result) Result {
	for _, r := range []Result{Fail, Incomplete, Toothless} {
		if slices.Contains(results, r) {
			return r
		}
	}
	return Pass
}

// Depth says which mutants a run tries.
type Depth string

// The depths of a run.
const (
	NoMutants   Depth = "none"
	RuleMutants Depth = "rules"
	AllMutants  Depth = "all"
)

// Evidence is the content of evidence.json.
type Evidence struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Result     Result `json:"result"`
	// Reason says why the run is incomplete, where no single suite does.
	Reason     string   `json:"reason,omitempty"`
	Mutants    Depth    `json:"mutants"`
	MinScore   *float64 `json:"minScore,omitempty"`
	AllowSkips bool     `json:"allowSkips,omitempty"`
	// Since is the git revision since which a suite or a mutant had to be touched to be tried.
	Since string `json:"since,omitempty"`
	// Only lists the rules that the run was narrowed to.
	Only []string `json:"only,omitempty"`
	// Shard is set if this is one of several runs that are to be merged.
	Shard *Shard `json:"shard,omitempty"`
	// Checked names the manifests that took the place of the suite's own cases.
	Checked []string `json:"checked,omitempty"`
	// Live is set if the cases were judged on a running cluster.
	Live *Live `json:"live,omitempty"`
	// Teeth is the version of the program that wrote the evidence.
	Teeth    string  `json:"teeth"`
	Notice   string  `json:"notice"`
	Suites   []Suite `json:"suites"`
	Volatile Timing  `json:"volatile"`
}

// Shard is the Index'th of Count runs, from 1. Plan is the same in all that belong together.
type Shard struct {
	Index int    `json:"index"`
	Count int    `json:"count"`
	Plan  string `json:"plan"`
	// Suites counts the entries that the whole run has.
	Suites int `json:"suites"`
}

// Slice is the part of a suite's mutants that a shard tried: from From and before To, of Of.
type Slice struct {
	From int `json:"from"`
	To   int `json:"to"`
	Of   int `json:"of"`
}

// Timing says when something ran.
type Timing struct {
	Started time.Time `json:"started,omitzero"`
	Seconds float64   `json:"seconds"`
}

// Suite is one suite on one version of Kubernetes.
type Suite struct {
	Name       string `json:"name"`
	Kubernetes string `json:"kubernetes"`
	// Minor is the version that was asked for, if several were.
	Minor string `json:"minor,omitempty"`
	// Cluster is the heaviest cluster that one of the cases needed.
	Cluster string `json:"cluster"`
	Result  Result `json:"result"`
	// Score is caught / (caught + survived) over the generated mutants, in percent.
	Score *float64 `json:"score"`
	// Rules is the conformance table.
	Rules []Rule `json:"rules,omitempty"`
	// Slice is set if other shards try the rest of the mutants.
	Slice       *Slice            `json:"slice,omitempty"`
	BuiltIn     bool              `json:"builtIn,omitempty"`
	Cases       []Case            `json:"cases"`
	Mutants     []Mutant          `json:"mutants"`
	NotObserved []string          `json:"notObserved,omitempty"`
	Components  []Component       `json:"components,omitempty"`
	Values      map[string]string `json:"values,omitempty"`
	Inputs      []Input           `json:"inputs"`
	Volatile    SuiteRun          `json:"volatile"`
}

// Title tells the entry from the suite's others.
func (s *Suite) Title() string { return strings.TrimSpace(s.Name + " " + s.Minor) }

// Locate turns the name of one of the suite's files into its path from where the run started.
func (s *Suite) Locate(file string) string {
	if path.IsAbs(file) || slices.ContainsFunc(s.Inputs, func(in Input) bool { return in.Given && in.File == file }) {
		return file
	}
	return path.Join(s.Volatile.Folder, file)
}

// SuiteRun is the part of a suite's evidence that depends on where and when it ran.
type SuiteRun struct {
	// Folder is where the suite file was, as seen from where the run started.
	Folder string `json:"folder"`
	Timing
}

// Input is a file that the suite read.
type Input struct {
	File   string `json:"file"`
	Digest string `json:"digest"`
	// Given marks a file from the command line. It is named from where the run started, and not from the suite.
	Given bool `json:"given,omitempty"`
	// Copied marks what was read from a live cluster, and is no file.
	Copied bool `json:"copied,omitempty"`
	// Text is the file's content with its secrets redacted.
	Text string `json:"text,omitempty"`
}

// Case is one case, judged against the policies as written.
type Case struct {
	Name     string     `json:"name"`
	Status   CaseStatus `json:"status"`
	Expected Verdict    `json:"expected"`
	Observed Verdict    `json:"observed,omitempty"`
	Position
	Tags   []string `json:"tags,omitempty"`
	Proves []string `json:"proves,omitempty"`
	// Alone lists the only policies that were installed for it, and Phase is the one that they were put in.
	Alone   []string `json:"alone,omitempty"`
	Phase   string   `json:"phase,omitempty"`
	Cluster string   `json:"cluster,omitempty"`
	// Detail says why the case did not pass, and Causes what is likely behind that.
	Detail string `json:"detail,omitempty"`
	Causes []Note `json:"causes,omitempty"`
	Diff   string `json:"diff,omitempty"`
	Record
}

// Mutant is one weakening of the policies, and what became of it.
type Mutant struct {
	ID       string `json:"id"`
	Level    Level  `json:"level"`
	Operator string `json:"operator"`
	Position
	// Policy is the weakened object, as Kind/name, and Path the weakened part of it.
	Policy      string `json:"policy,omitempty"`
	Path        string `json:"path"`
	Description string `json:"description"`
	// Status is empty in a list of mutants that have not been tried.
	Status   MutantStatus `json:"status,omitempty"`
	CaughtBy []string     `json:"caughtBy"`
	// Flipped gives, for a sabotage, what became of each case in CaughtBy.
	Flipped map[string]Flip `json:"flipped,omitempty"`
	// Detail explains a status other than caught.
	Detail string `json:"detail,omitempty"`
	Diff   string `json:"diff"`
}

// Flip is how a case missed its expectation under a sabotage.
type Flip struct {
	Observed Verdict `json:"observed"`
	Detail   string  `json:"detail"`
}
