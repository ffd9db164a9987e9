package expression

import (
	"errors"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
)

// Template is a text with any number of ${{ }} in it. A nil Template is an absent one.
type Template struct {
	// Source is the text as written.
	Source string
	parts  []part
	// Reads lists the paths that it looks at, such as needs.*.result, in lower
	// case, and the status functions that it calls, such as always().
	Reads []string
}

// part is an expression or, without one, plain text.
type part struct {
	text string
	node actionlint.ExprNode
}

// Parse reads a text that may hold expressions.
func Parse(source string) (*Template, error) {
	t := &Template{Source: source}
	for rest := source; rest != ""; {
		before, after, found := strings.Cut(rest, "${{")
		if before != "" {
			t.parts = append(t.parts, part{text: before})
		}
		if !found {
			break
		}
		lexer := actionlint.NewExprLexer(after)
		node, err := actionlint.NewExprParser().Parse(lexer)
		if err != nil {
			return nil, errors.New(err.Message)
		}
		t.parts = append(t.parts, part{node: node})
		t.collect(node)
		rest = after[lexer.Offset():]
	}
	return t, nil
}

// ParseCondition reads an `if`, in which ${{ }} may be left out.
func ParseCondition(source string) (*Template, error) {
	if strings.Contains(source, "${{") {
		return Parse(source)
	}
	t, err := Parse("${{" + source + " }}")
	if err == nil {
		t.Source = source
	}
	return t, err
}

var statusFunctions = []string{"success()", "failure()", "cancelled()", "always()"}

func (t *Template) collect(root actionlint.ExprNode) {
	inner := map[actionlint.ExprNode]bool{}
	var path func(n actionlint.ExprNode) string
	path = func(n actionlint.ExprNode) string {
		inner[n] = true
		switch n := n.(type) {
		case *actionlint.VariableNode:
			return n.Name
		case *actionlint.ObjectDerefNode:
			return path(n.Receiver) + "." + n.Property
		case *actionlint.ArrayDerefNode:
			return path(n.Receiver) + ".*"
		case *actionlint.IndexAccessNode:
			if key, literal := n.Index.(*actionlint.StringNode); literal {
				return path(n.Operand) + "." + key.Value
			}
			return path(n.Operand) + ".*"
		case *actionlint.FuncCallNode:
			return n.Callee + "()"
		}
		return ""
	}
	actionlint.VisitExprNode(root, func(n, _ actionlint.ExprNode, entering bool) {
		if entering && !inner[n] {
			if read := strings.ToLower(path(n)); read != "" {
				t.Reads = append(t.Reads, read)
			}
		}
	})
}

// Looks reports whether any of the template's Reads passes the test.
func (t *Template) Looks(at func(path string) bool) bool {
	return t != nil && slices.ContainsFunc(t.Reads, at)
}

// CallsStatus reports whether the template calls a status function, and so has no implicit success().
func (t *Template) CallsStatus() bool {
	return t.Looks(func(path string) bool { return slices.Contains(statusFunctions, path) })
}

// Padded reports whether there is text beside an expression, which makes an `if` a string.
func (t *Template) Padded() bool { return t != nil && len(t.parts) > 1 }

// Scope is what an expression can see.
type Scope struct {
	*Facts
	// Context returns the context of that name, such as needs.
	Context func(name string) Value
	// Success, Failure and Cancelled are what the status functions return.
	Success, Failure, Cancelled Truth
}

// Value evaluates t. A lone expression keeps its type.
func (s *Scope) Value(t *Template) (Value, error) {
	if t == nil {
		return Null{}, nil
	}
	e := evaluator{Scope: s}
	if len(t.parts) == 1 && t.parts[0].node != nil {
		v := e.evaluate(t.parts[0].node)
		return v, e.err
	}
	values := make([]Value, len(t.parts))
	for i, p := range t.parts {
		if values[i] = String(p.text); p.node != nil {
			values[i] = e.evaluate(p.node)
		}
	}
	return s.concat(values), e.err
}

// Condition evaluates an `if`, which may be nil. It gives two truths: whether
// the job or step runs, and whether the expression itself fails.
func (s *Scope) Condition(t *Template) (holds, breaks Truth) {
	implied := s.Success
	switch {
	case t == nil:
		return implied, No
	case t.CallsStatus():
		implied = Yes
	case implied == No:
		return No, No
	}
	v, err := s.Value(t)
	if err != nil {
		return No, implied
	}
	return implied.And(s.Truthy(v)), No
}
