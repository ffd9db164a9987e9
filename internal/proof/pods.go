package proof

// The verdicts of cases on running pods.
const (
	// Uniform means that every pod gives the one answer, and Mixed that the pods give exactly the several answers.
	Uniform Verdict = "uniform"
	Mixed   Verdict = "mixed"
	// Other means that they give any other set of answers.
	Other Verdict = "other"
	// Drifted means that what runs is not what a release recorded.
	Drifted Verdict = "drifted"
)

// Answers is what the pods of a workload said.
type Answers struct {
	Question string `json:"question"`
	// Given holds each answer once, in order.
	Given []string `json:"given"`
	// Unaided means that the kubelet found the change in its own time.
	Unaided  bool        `json:"unaided,omitempty"`
	Volatile *AnswersRun `json:"volatile"`
}

// AnswersRun is the part of Answers that differs from run to run.
type AnswersRun struct {
	// Pods has the answer of each pod, by its name.
	Pods map[string]string `json:"pods"`
	// SecondsToArrive is the time from the last change until every pod had it.
	SecondsToArrive float64 `json:"secondsToArrive,omitempty"`
}

// Comparison is one thing that a release recorded, and what the cluster reports of it.
type Comparison struct {
	Subject  string `json:"subject"`
	Recorded string `json:"recorded"`
	// Reported holds each value once, in order.
	Reported []string `json:"reported"`
}
