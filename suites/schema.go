package suites

import (
	_ "embed"
	"slices"
)

//go:embed schema.json
var schema []byte

// Schema returns the JSON Schema of a suite file.
func Schema() []byte { return slices.Clone(schema) }
