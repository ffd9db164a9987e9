package proof

// Record is what was asked and answered to judge a case. Each kind of case fills its own part.
type Record struct {
	Probes      []Probe      `json:"probes,omitempty"`
	Exchanges   []Exchange   `json:"exchanges,omitempty"`
	Gate        *Gate        `json:"gate,omitempty"`
	Traces      *Traces      `json:"traces,omitempty"`
	Answers     *Answers     `json:"answers,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Readings    []Reading    `json:"readings,omitempty"`
}
