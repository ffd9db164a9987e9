package proof

// The verdicts of telemetry cases, beside Invalid.
const (
	Valid Verdict = "valid"
	// Kept, Thinned and Lost mean that all, some and none of the traces came out.
	Kept    Verdict = "kept"
	Thinned Verdict = "thinned"
	Lost    Verdict = "lost"
	// Unheard means that the configuration has no receiver for the traces.
	Unheard Verdict = "unheard"
)

// Traces is what a Collector did with a configuration and the traces that it was sent.
type Traces struct {
	// Environment lists the variables that were set.
	Environment []string `json:"environment,omitempty"`
	// Objection is why the Collector found the configuration invalid.
	Objection string `json:"objection,omitempty"`
	Protocol  string `json:"protocol,omitempty"`
	Exporter  string `json:"exporter,omitempty"`
	// In counts the traces that the Collector accepted, and Out those of them that reached the sink.
	In  int `json:"in"`
	Out int `json:"out"`
}
