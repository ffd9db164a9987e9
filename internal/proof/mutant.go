package proof

// Level says where a mutant comes from, and so what its survival means.
type Level string

// The levels of mutant.
const (
	Sabotage Level = "sabotage"
	Rule     Level = "rule"
	Fine     Level = "fine"
)

// MutantStatus says what became of a mutant.
type MutantStatus string

// The statuses of a mutant.
const (
	Caught      MutantStatus = "caught"
	Survived    MutantStatus = "survived"
	Redundant   MutantStatus = "redundant"
	Unviable    MutantStatus = "unviable"
	Ignored     MutantStatus = "ignored"
	MutantError MutantStatus = "error"
)
