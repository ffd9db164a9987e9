package rego

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"
)

func nameOf(rule *ast.Rule) string { return rule.Head.Ref()[0].String() }

// Remove takes out, in turn, each rule that has the name.
func (m *Module) Remove(name string) (all []Weakening) {
	for _, rule := range m.tree.Rules {
		if nameOf(rule) != name {
			continue
		}
		w := m.switchOff(rule)
		w.Operator, w.Identity, w.Offset = "remove-rule", rule.Body.String(), rule.Location.Offset
		w.Description = fmt.Sprintf("`%s` rule %d", name, len(all)+1)
		if message := messageOf(rule); message != "" {
			w.Description += fmt.Sprintf(" (%q)", message)
		}
		w.Description += " can be deleted"
		all = append(all, w)
	}
	return all
}

// switchOff makes the rule's body false. Taken out, the last rule of a name would leave a module that does not compile.
func (m *Module) switchOff(rule *ast.Rule) Weakening {
	first := rule.Body[0].Location
	if !m.hasBody(rule) {
		keyword := " "
		if m.version == ast.RegoV1 || m.tree.RegoVersion() != ast.RegoV0 || strings.Contains(string(rule.Location.Text), " contains ") {
			keyword = " if "
		}
		return m.edit("", rule.Location, string(rule.Location.Text)+keyword+"{ false }", "")
	}
	if !strings.HasSuffix(m.codeBefore(first.Offset), "{") {
		return m.edit("", first, "{ false; "+string(first.Text)+" }", "")
	}
	return m.edit("", first, "false; "+string(first.Text), "")
}

// hasBody is false where the parser has supplied `true`.
func (m *Module) hasBody(rule *ast.Rule) bool {
	first := rule.Body[0]
	return m.written(first.Location) && (first.String() != "true" || string(first.Location.Text) == "true" && first.Location.Offset > rule.Head.Location.Offset+len(rule.Head.Location.Text))
}

// codeBefore is the text up to an offset, without the comments and the space at its end.
func (m *Module) codeBefore(offset int) string {
	code := strings.TrimRightFunc(m.text[:offset], unicode.IsSpace)
	for _, comment := range slices.Backward(m.tree.Comments) {
		if start := comment.Location.Offset; start < len(code) && !strings.Contains(code[start:], "\n") {
			code = strings.TrimRightFunc(code[:start], unicode.IsSpace)
		}
	}
	return code
}

// messageOf is the text with which a rule's message starts out, if it is written in the rule.
func messageOf(rule *ast.Rule) (message string) {
	for _, expression := range rule.Body {
		if makesMessage(rule, expression) {
			ast.WalkTerms(expression.Operand(1), func(term *ast.Term) bool {
				if text, is := term.Value.(ast.String); is && message == "" {
					message = string(text)
				}
				return message != ""
			})
		}
	}
	return message
}

// makesMessage reports whether the expression gives a value to a variable of which only the message or the details are made.
func makesMessage(rule *ast.Rule, expression *ast.Expr) bool {
	if !expression.IsAssignment() && !expression.IsEquality() || rule.Head.Key == nil {
		return false
	}
	object, is := rule.Head.Key.Value.(ast.Object)
	if !is {
		return false
	}
	message := object.Get(ast.StringTerm("msg"))
	return message != nil && message.Equal(expression.Operand(0))
}
