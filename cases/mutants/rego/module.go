// Package rego weakens Rego modules. It finds places on OPA's syntax tree and
// edits the author's text there, so that a mutant's diff is one line of theirs.
package rego

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Module is one parsed module.
type Module struct {
	text    string
	version ast.RegoVersion
	tree    *ast.Module
}

// Parse reads a module in Rego v1, or else in v0.
func Parse(text string, v1 bool) (*Module, error) {
	m := &Module{text: text, version: ast.RegoV0}
	if v1 {
		m.version = ast.RegoV1
	}
	var err error
	if m.tree, err = ast.ParseModuleWithOpts("module", text, ast.ParserOptions{RegoVersion: m.version}); err == nil && m.tree == nil {
		err = errors.New("the module is empty")
	}
	return m, err
}

// InPackage returns the module's text with another name for its package.
func (m *Module) InPackage(name string) string {
	path := m.tree.Package.Path
	last := path[len(path)-1].Location
	end := last.Offset + len(last.Text)
	if strings.HasPrefix(m.text[end:], "]") {
		end++
	}
	return m.text[:m.tree.Package.Location.Offset] + "package " + name + m.text[end:]
}

// Compiles reports whether OPA accepts the module beside the others.
func (m *Module) Compiles(others ...*Module) bool {
	modules := map[string]*ast.Module{"module": m.tree}
	for i, other := range others {
		modules[fmt.Sprint(i)] = other.tree
	}
	compiler := ast.NewCompiler().WithDefaultRegoVersion(m.version).WithCapabilities(capabilities())
	compiler.Compile(modules)
	return !compiler.Failed()
}

// Weakening is a module with one edit.
type Weakening struct {
	Operator string
	// Text is the whole edited module, and Offset the byte at which the edit starts.
	Text   string
	Offset int
	// Identity tells it from the operator's other edits, and outlives edits to other rules.
	Identity string
	// Description completes "... and all cases still pass".
	Description string
}

// edit puts other text in the place of a part of a rule.
func (m *Module) edit(operator string, at *ast.Location, with, format string, args ...any) Weakening {
	return Weakening{
		Operator: operator, Text: m.text[:at.Offset] + with + m.text[at.Offset+len(at.Text):], Offset: at.Offset,
		Identity: squeeze(string(at.Text) + " to " + with), Description: fmt.Sprintf(format, args...),
	}
}

// written reports whether the parser's place is one in the text. It also gives places to what it makes up.
func (m *Module) written(at *ast.Location) bool {
	return at != nil && len(at.Text) > 0 && strings.HasPrefix(m.text[min(at.Offset, len(m.text)):], string(at.Text))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// quoted is a part of the text, short enough for a sentence.
func quoted(at *ast.Location) string {
	const longest = 70
	text := []rune(squeeze(string(at.Text)))
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	return "`" + string(text) + "`"
}

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	return ast.CapabilitiesForThisVersion(ast.CapabilitiesRegoVersion(ast.RegoV0))
})
