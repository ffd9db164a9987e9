// Package attest states a run's result over the digests of its inputs, as in-toto does, and signs and verifies that.
package attest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/internal/attention"
)

// The files of a report folder.
const (
	StatementFile = "statement.json"
	EnvelopeFile  = "statement.dsse.json"
)

type (
	statement struct {
		Type          string     `json:"_type"`
		Subject       []resource `json:"subject"`
		PredicateType string     `json:"predicateType"`
		Predicate     testResult `json:"predicate"`
	}
	resource struct {
		Name   string            `json:"name"`
		Digest map[string]string `json:"digest"`
	}
	testResult struct {
		Result        outcome    `json:"result"`
		Configuration []resource `json:"configuration"`
		PassedTests   []string   `json:"passedTests"`
		WarnedTests   []string   `json:"warnedTests"`
		FailedTests   []string   `json:"failedTests"`
	}
	outcome string
)

const (
	passed outcome = "PASSED"
	warned outcome = "WARNED"
	failed outcome = "FAILED"
)

func digested(name, digest string) resource {
	return resource{name, map[string]string{"sha256": strings.TrimPrefix(digest, "sha256:")}}
}

// WriteStatement writes an in-toto statement with a test result. Its configuration is the evidence itself.
func WriteStatement(w io.Writer, e *reports.Evidence) error {
	text, err := e.Text()
	if err != nil {
		return err
	}
	evidence := digested(reports.EvidenceFile, fmt.Sprintf("%x", sha256.Sum256(text)))
	result := testResult{Result: passed, Configuration: []resource{evidence}, PassedTests: []string{}, WarnedTests: []string{}, FailedTests: []string{}}
	var subjects []resource
	seen := map[string]bool{}
	for i := range e.Suites {
		s := &e.Suites[i]
		for _, in := range s.Inputs {
			if name := s.Locate(in.File); !seen[name+in.Digest] {
				subjects, seen[name+in.Digest] = append(subjects, digested(name, in.Digest)), true
			}
		}
		for _, c := range s.Cases {
			if len(attention.OfCase(e, s, c)) == 0 {
				result.PassedTests = append(result.PassedTests, s.Title()+": "+c.Name)
			}
		}
	}
	for _, item := range attention.All(e) {
		if item.Severity == attention.Error {
			result.FailedTests = append(result.FailedTests, item.Heading())
		} else {
			result.WarnedTests = append(result.WarnedTests, item.Heading())
		}
	}
	if e.Shard != nil {
		result.WarnedTests = append(result.WarnedTests, fmt.Sprintf("this is only shard %d of %d", e.Shard.Index, e.Shard.Count))
	}
	if e.Result != reports.Pass {
		result.Result = failed
	} else if len(result.WarnedTests) > 0 {
		result.Result = warned
	}
	if subjects == nil { // a statement must be about something
		subjects = []resource{evidence}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(statement{"https://in-toto.io/Statement/v1", subjects, "https://in-toto.io/attestation/test-result/v0.1", result})
}
