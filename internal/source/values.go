package source

import (
	"regexp"
	"strings"
)

// Values are what ${name} stands for in a suite's files. They are filled in
// after parsing, so a value is never read as YAML syntax.
type Values map[string]*Node

const valueName = `[A-Za-z_][A-Za-z0-9_.-]*`

var (
	// ValueName matches the names that a value may have.
	ValueName = regexp.MustCompile(`^` + valueName + `$`)
	reference = regexp.MustCompile(`\$\{(` + valueName + `)\}`)
	unmasker  = strings.NewReplacer("$\uE000", "${", "\uE001", "}")
)

// maskReferences swaps the braces for private characters, since braces would
// end a flow map. Every column stays where it was.
func maskReferences(text string) string {
	return reference.ReplaceAllString(text, "$$\uE000${1}\uE001")
}

func unmaskReferences(text string) string {
	if !strings.Contains(text, "\uE000") {
		return text
	}
	return unmasker.Replace(text)
}

// Fill replaces each reference to a known value; a list or a map becomes JSON.
func (v Values) Fill(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		switch value := v[ref[2:len(ref)-1]]; {
		case value == nil:
			return ref
		case value.Shape == Scalar:
			return value.Text()
		default:
			return value.Compact()
		}
	})
}

// whole returns the list or map that takes the place of n, if n is nothing but a reference to one.
func (v Values) whole(n *Node) *Node {
	if !n.plain || !strings.HasPrefix(n.written, "${") || !strings.HasSuffix(n.written, "}") {
		return nil
	}
	value := v[n.written[2:len(n.written)-1]]
	if value == nil || value.Shape == Scalar {
		return nil
	}
	placed := *value
	placed.file, placed.line, placed.verbatim = n.file, n.line, false
	return &placed
}
