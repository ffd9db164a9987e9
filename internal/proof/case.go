// Package proof is the vocabulary that every folder shares: cases, verdicts,
// observations and mutants.
package proof

import (
	"fmt"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Verdict is what a judge made of a case.
type Verdict string

// The verdicts of admission cases.
const (
	Admitted Verdict = "admitted"
	Warned   Verdict = "warned"
	Denied   Verdict = "denied"
	Errored  Verdict = "errored"
	Invalid  Verdict = "invalid"
	// Audited means admitted without a warning, and recorded by an engine.
	Audited Verdict = "audited"
)

// The verdicts of admission cases that speak of one policy or rule, whatever the others did.
const (
	// Violated means that it objected, with any action.
	Violated Verdict = "violated"
	// Satisfied means that it applied and did not object.
	Satisfied Verdict = "satisfied"
	// Exempt means that it did not apply.
	Exempt Verdict = "exempt"
	// Spared means satisfied or exempt, which not every engine tells apart.
	Spared Verdict = "spared"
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
	Name string
	Tags []string
	// Proves lists the ids of the rules that it is evidence for.
	Proves []string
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

// Remark is a note on the part of an object at path, or on the nearest part above it that is written.
func Remark(object *source.Node, path source.Path, format string, args ...any) Note {
	for len(path) > 0 && object.At(path) == nil {
		path = path[:len(path)-1]
	}
	return Note{Position: object.PositionOf(path), Text: fmt.Sprintf(format, args...)}
}

// Component is a program that gave verdicts.
type Component struct {
	Name string `json:"name"`
	// Version is what the running program reports.
	Version string `json:"version"`
}
