package proof

import "github.com/proof-of-teeth/teeth/internal/source"

// The verdicts of a gate.
const (
	Holds Verdict = "holds"
	Leaks Verdict = "leaks"
	// Stuck means that the gate does not open even with every fence green.
	Stuck Verdict = "stuck"
)

// The verdicts of a workflow scenario.
const (
	Merges       Verdict = "merges"
	MergeBlocked Verdict = "blocked"
	// Matches and Differs are those of a scenario that asks only how jobs end.
	Matches Verdict = "matches"
	Differs Verdict = "differs"
)

// JobResult is how a job of a workflow ends.
type JobResult string

// The results of a job.
const (
	JobSuccess   JobResult = "success"
	JobFailure   JobResult = "failure"
	JobCancelled JobResult = "cancelled"
	JobSkipped   JobResult = "skipped"
)

// JobRole is what a case says that a job is.
type JobRole string

// The roles of a job.
const (
	Fence     JobRole = "fence"
	Required  JobRole = "required"
	Protected JobRole = "protected"
)

// Gate is what the model of GitHub Actions made of a gate or a scenario.
type Gate struct {
	Workflow string   `json:"workflow"`
	Events   []string `json:"events"`
	// Jobs come after those that they need.
	Jobs []Job `json:"jobs"`
	// Faults counts the ways to go wrong that were tried, and Runs the runs that it took.
	Faults int `json:"faults"`
	Runs   int `json:"runs"`
	// Leaks has the shortest story first, and at most one for each job that is at fault.
	Leaks []Leak `json:"leaks,omitempty"`
	// Unrequired lists the jobs on which no required or protected job depends.
	Unrequired []string `json:"unrequired,omitempty"`
	// Settings says what the repository's settings were found to demand.
	Settings    []Note `json:"settings,omitempty"`
	Assumptions []Note `json:"assumptions,omitempty"`
	// Lints are actionlint's remarks on what GitHub accepts all the same.
	Lints []Note `json:"lints,omitempty"`
}

// Job is a node of the job graph.
type Job struct {
	// ID is the job's id, after those of the jobs that call it: tests/unit.
	ID string `json:"id"`
	source.Position
	Needs    []string  `json:"needs,omitempty"`
	CalledBy string    `json:"calledBy,omitempty"`
	If       string    `json:"if,omitempty"`
	Checks   []string  `json:"checks,omitempty"`
	Roles    []JobRole `json:"roles,omitempty"`
	// Result is how it ends in a scenario, if that is certain.
	Result JobResult `json:"result,omitempty"`
}

// Leak is one way past a gate.
type Leak struct {
	Event string `json:"event"`
	Story string `json:"story"`
	// Links are the story's clauses, each at its line.
	Links []Link `json:"links"`
	// When lists the unknown values that it takes.
	When []string `json:"when,omitempty"`
	// Results has each job whose result is certain in that run.
	Results map[string]JobResult `json:"results,omitempty"`
}

// Link is one clause of a story.
type Link struct {
	Job string `json:"job,omitempty"`
	Note
}
