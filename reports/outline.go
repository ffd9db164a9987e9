package reports

// Outline is a suite as it can be seen without a cluster.
type Outline struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Folder is where the suite file is, as the targets named it.
	Folder  string   `json:"folder"`
	Cases   []string `json:"cases"`
	Mutants []Mutant `json:"mutants"`
}
