// Package proof is the vocabulary that every folder shares: cases, verdicts,
// observations and mutants.
package proof

import "github.com/proof-of-teeth/teeth/internal/source"

// Verdict is what a judge made of a case.
type Verdict string

// The verdicts of admission cases.
const (
	Admitted Verdict = "admitted"
	Warned   Verdict = "warned"
	Denied   Verdict = "denied"
	Errored  Verdict = "errored"
	Invalid  Verdict = "invalid"
)

// CaseStatus says whether a case met its expectation.
type CaseStatus string

// The statuses of a case.
const (
	Passed    CaseStatus = "passed"
	Failed    CaseStatus = "failed"
	Skipped   CaseStatus = "skipped"
	CaseError CaseStatus = "error"
)

// Case is what all kinds of case have in common.
type Case struct {
	Name   string
	Tags   []string
	Expect Verdict
	At     source.Position
}

// Observation is what was seen when a case was judged once.
type Observation struct {
	// Case is the case's name.
	Case     string
	Status   CaseStatus
	Observed Verdict
	// Detail says in a sentence why the case did not pass.
	Detail string
	// Causes are the likely reasons, where they can be seen.
	Causes []Note
	// Diff compares the admitted object with what the case asserts.
	Diff string
	Record
}

// Note is a remark about a place in the user's files.
type Note struct {
	source.Position
	Text string `json:"text"`
}

// Component is a program that gave verdicts.
type Component struct {
	Name string `json:"name"`
	// Version is what the running program reports.
	Version string `json:"version"`
}
