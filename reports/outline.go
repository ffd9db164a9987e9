package reports

// Outline is a suite as it can be seen without a cluster.
type Outline struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Folder is where the suite file is, as the targets named it.
	Folder string   `json:"folder"`
	Rules  []Rule   `json:"rules,omitempty"`
	Cases  []string `json:"cases"`
	// Proves lists the cases of each rule.
	Proves  map[string][]string `json:"proves,omitempty"`
	Mutants []Mutant            `json:"mutants"`
}
