package proof

// Topic says what a concern is about.
type Topic string

// The topics of concerns.
const (
	// Dangling is a binding without a policy, or a policy without a binding.
	Dangling Topic = "dangling"
	// FailOpen is a webhook or a policy that admits what it cannot judge.
	FailOpen Topic = "fail-open"
	// Unselected is the namespaces that a binding leaves alone.
	Unselected Topic = "unselected"
	// Existing is an object that today's policies would refuse.
	Existing Topic = "existing"
	// Unenforced means that no network policy was seen to stop a packet.
	Unenforced Topic = "unenforced"
)

// Concern is something on a live cluster that its owners should know. No result depends on it.
type Concern struct {
	Topic   Topic  `json:"topic"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
}
