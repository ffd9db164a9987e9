package reports

// Advice is what a search found that a suite lacks.
type Advice struct {
	Suite string `json:"suite"`
	// Folder is where the suite file is, as the targets named it.
	Folder      string       `json:"folder"`
	Suggestions []Suggestion `json:"suggestions"`
	// Left holds the survivors that no suggestion catches.
	Left  []Mutant `json:"left"`
	Holes []Hole   `json:"holes"`
}

// Suggestion is a case that the policies pass today. Whether they should is for their author to say.
type Suggestion struct {
	Name string `json:"name"`
	// YAML is the case as an item of `cases`, with its comments.
	YAML string `json:"yaml"`
	// Catches lists the ids of the survivors that it catches.
	Catches []string `json:"catches"`
	// Flips lists the sabotages that it flips under, which must name it.
	Flips []string `json:"flips,omitempty"`
}

// Hole is a denied request that is admitted in another form.
type Hole struct {
	Case string `json:"case"`
	Position
	// Way completes "it is admitted ...".
	Way string `json:"way"`
	// YAML is a case that fails until the hole is closed.
	YAML string `json:"yaml"`
}
