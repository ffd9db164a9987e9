package proof

import (
	"encoding/json"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Exchange is one request to the API server, and its answer.
type Exchange struct {
	Request Request `json:"request"`
	Answer  Answer  `json:"answer"`
	// Control marks the same request without the offence, which a live cluster must admit.
	Control bool `json:"control,omitempty"`
}

// Request is what was asked of the API server.
type Request struct {
	Verb   string   `json:"verb"`
	Path   string   `json:"path"`
	User   string   `json:"user"`
	Groups []string `json:"groups,omitempty"`
	// Object is what a create sent.
	Object json.RawMessage `json:"object,omitempty"`
	// Volatile holds what an update sent, which carries the stored object's UID and times.
	Volatile *Payload `json:"volatile,omitempty"`
}

// Answer is what the API server said.
type Answer struct {
	Code int `json:"code"`
	// Verdict is empty if the answer was none, such as an internal error.
	Verdict Verdict `json:"verdict,omitempty"`
	// Findings lists every policy rule that objected, not only the one that the server named.
	Findings []Finding `json:"findings,omitempty"`
	// Quiet lists the rules of an engine that matched and did not object.
	Quiet []Finding `json:"quiet,omitempty"`
	// Generated is what an engine made when the request was made for real.
	Generated []Generated `json:"generated,omitempty"`
	// Message is the server's reason for a refusal that no policy decided.
	Message string `json:"message,omitempty"`
	// Volatile is the answer word for word.
	Volatile *Payload `json:"volatile,omitempty"`
}

// Generated is one object that an engine made.
type Generated struct {
	Object string `json:"object"`
	// Restored means that it was deleted and came back.
	Restored bool     `json:"restored,omitempty"`
	Volatile *Payload `json:"volatile,omitempty"`
}

// Payload is the part of a request or an answer that differs from run to run.
type Payload struct {
	Object   json.RawMessage `json:"object,omitempty"`
	Message  string          `json:"message,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

// Effect is what one rule did to a request.
type Effect string

// The effects of a rule.
const (
	Denies Effect = "deny"
	Warns  Effect = "warn"
	// Audits means that the rule objected and the client was not told.
	Audits Effect = "audit"
	// Records means that the rule objected, the client was not told, and the engine's record of it was read.
	Records Effect = "record"
	// Passes means that the rule was met or made its change, and Skips that a precondition or an exception set it aside.
	Passes Effect = "pass"
	Skips  Effect = "skip"
	// FailsClosed means that the rule could not be evaluated and the request was refused.
	FailsClosed Effect = "fail-closed"
	// FailsOpen means that the rule could not be evaluated and did not stop the request.
	FailsOpen Effect = "fail-open"
)

// Finding is one rule's objection to a request.
type Finding struct {
	Effect Effect `json:"effect"`
	// Kind and Policy name the object that holds the rule.
	Kind    string `json:"kind"`
	Policy  string `json:"policy"`
	Binding string `json:"binding,omitempty"`
	// Template is the object, as Kind/name, whose code the policy runs.
	Template string `json:"template,omitempty"`
	// Rule is the rule's path in the policy.
	Rule string `json:"rule,omitempty"`
	// Name is the rule's name, where the policy language gives it one.
	Name string `json:"name,omitempty"`
	source.Position
	Message string `json:"message"`
	// UnderTest is false for a policy from `setup`, whose findings meet no expectation.
	UnderTest bool `json:"underTest"`
}

// Reading is how one of an engine's metrics moved while a request was repeated.
type Reading struct {
	Metric   string      `json:"metric"`
	Requests int         `json:"requests"`
	Volatile *ReadingRun `json:"volatile"`
}

// ReadingRun is the part of a reading that differs from run to run.
type ReadingRun struct {
	// Counted is by how much the count rose, and Above how many of those were past the case's bound.
	Counted float64 `json:"counted"`
	Above   float64 `json:"above,omitempty"`
}
