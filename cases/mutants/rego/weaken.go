package rego

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/proof-of-teeth/teeth/cases/mutants/pattern"
)

// operators each look at one node.
var operators = []func(*Module, ast.Node) []Weakening{
	(*Module).dropCondition,
	(*Module).dropNegation,
	(*Module).moveBoundary,
	(*Module).loosenMatch,
	(*Module).loosenPattern,
	(*Module).dropElements,
	(*Module).firstOnly,
}

// Weaken makes each small edit that leaves a module which compiles beside the
// others. The rules of the given name are Remove's to take out.
func (m *Module) Weaken(entry string, others ...*Module) (all []Weakening) {
	// One that needs a function which this OPA lacks cannot tell its mutants apart.
	checkable, seen := m.Compiles(others...), map[string]bool{m.text: true}
	for _, first := range m.tree.Rules {
		for rule := first; rule != nil; rule = rule.Else {
			for _, w := range m.weakenRule(rule, entry) {
				if seen[w.Text] {
					continue
				}
				seen[w.Text] = true
				if mutant, err := Parse(w.Text, m.version == ast.RegoV1); err == nil && (!checkable || mutant.Compiles(others...)) {
					w.Identity = rule.Head.String() + rule.Body.String() + w.Identity
					all = append(all, w)
				}
			}
		}
	}
	return all
}

func (m *Module) weakenRule(rule *ast.Rule, entry string) (all []Weakening) {
	if rule.Default {
		return nil
	}
	if nameOf(rule) != entry && m.hasBody(rule) {
		w := m.switchOff(rule)
		w.Operator, w.Offset = "remove-definition", rule.Location.Offset
		w.Description = fmt.Sprintf("this definition of `%s` can be deleted", nameOf(rule))
		all = append(all, w)
	}
	visitor := ast.NewGenericVisitor(func(x any) bool {
		node, is := x.(ast.Node)
		if expression, isExpression := x.(*ast.Expr); isExpression && makesMessage(rule, expression) {
			return true
		}
		if !is {
			return false
		}
		if name, _ := callOf(node); name == "sprintf" {
			return true
		}
		for _, operator := range operators {
			if m.written(node.Loc()) {
				all = append(all, operator(m, node)...)
			}
		}
		return false
	})
	if rule.Head.Value != nil {
		visitor.Walk(rule.Head.Value)
	}
	if m.hasBody(rule) {
		visitor.Walk(rule.Body)
	}
	return all
}

// callOf returns the name of the function that the node calls, and its operator followed by the operands.
func callOf(node ast.Node) (string, []*ast.Term) {
	var terms []*ast.Term
	switch node := node.(type) {
	case *ast.Expr:
		terms, _ = node.Terms.([]*ast.Term)
	case *ast.Term:
		terms, _ = node.Value.(ast.Call)
	}
	if len(terms) == 0 {
		return "", nil
	}
	return terms[0].String(), terms
}

func (m *Module) dropCondition(node ast.Node) []Weakening {
	expression, is := node.(*ast.Expr)
	if !is || expression.IsAssignment() || expression.IsSome() || string(expression.Location.Text) == "true" {
		return nil
	}
	return []Weakening{m.edit("drop-condition", node.Loc(), "true", "the condition %s can be dropped", quoted(node.Loc()))}
}

func (m *Module) dropNegation(node ast.Node) []Weakening {
	expression, is := node.(*ast.Expr)
	rest, written := strings.CutPrefix(string(node.Loc().Text), "not")
	if !is || !expression.Negated || !written {
		return nil
	}
	return []Weakening{m.edit("drop-negation", node.Loc(), strings.TrimSpace(rest), "%s can lose its `not`", quoted(node.Loc()))}
}

var otherBoundary = map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

func (m *Module) moveBoundary(node ast.Node) []Weakening {
	_, terms := callOf(node)
	if len(terms) != 3 || !m.written(terms[0].Location) {
		return nil
	}
	if other := otherBoundary[string(terms[0].Location.Text)]; other != "" {
		return []Weakening{m.edit("move-boundary", terms[0].Location, other, "%s can use `%s`", quoted(node.Loc()), other)}
	}
	return nil
}

func (m *Module) loosenMatch(node ast.Node) []Weakening {
	name, terms := callOf(node)
	if name != "startswith" && name != "endswith" || !m.written(terms[0].Location) {
		return nil
	}
	return []Weakening{m.edit("loosen-match", terms[0].Location, "contains", "%s can use `contains`", quoted(node.Loc()))}
}

func (m *Module) loosenPattern(node ast.Node) (all []Weakening) {
	name, terms := callOf(node)
	if name != "regex.match" && name != "re_match" || len(terms) < 2 || !m.written(terms[1].Location) {
		return nil
	}
	text, _ := terms[1].Value.(ast.String)
	for _, l := range pattern.Loosen(string(text)) {
		literal := strconv.Quote(l.Pattern)
		if terms[1].Location.Text[0] == '`' {
			literal = "`" + l.Pattern + "`"
		}
		all = append(all, m.edit("loosen-"+l.Part, terms[1].Location, literal, "the pattern %s can %s", quoted(terms[1].Location), l.How))
	}
	return all
}

// dropElements shortens a list or a set of constants.
func (m *Module) dropElements(node ast.Node) (all []Weakening) {
	term, is := node.(*ast.Term)
	if !is {
		return nil
	}
	var items []*ast.Term
	switch value := term.Value.(type) {
	case *ast.Array:
		value.Foreach(func(item *ast.Term) { items = append(items, item) })
	case ast.Set:
		items = slices.Clone(value.Slice())
	}
	if len(items) < 2 || slices.ContainsFunc(items, func(item *ast.Term) bool { return !ast.IsScalar(item.Value) || !m.written(item.Location) }) {
		return nil
	}
	slices.SortFunc(items, func(a, b *ast.Term) int { return a.Location.Offset - b.Location.Offset })
	for i, item := range items {
		start, end := item.Location.Offset, item.Location.Offset+len(item.Location.Text)
		if i > 0 {
			start = items[i-1].Location.Offset + len(items[i-1].Location.Text)
		} else {
			end = items[1].Location.Offset
		}
		w := m.edit("drop-element", &ast.Location{Offset: start, Text: []byte(m.text[start:end])}, "", "%s can lose %s", quoted(term.Location), item.Location.Text)
		w.Offset = item.Location.Offset
		all = append(all, w)
	}
	return all
}

// firstOnly stops a loop over a list of the request at its first item.
func (m *Module) firstOnly(node ast.Node) (all []Weakening) {
	term, is := node.(*ast.Term)
	if !is {
		return nil
	}
	reference, _ := term.Value.(ast.Ref)
	for _, step := range reference {
		if reference.HasPrefix(ast.InputRootRef) && m.written(step.Location) && string(step.Location.Text) == "_" {
			w := m.edit("first-only", step.Location, "0", "%s can look at the first item only", quoted(term.Location))
			w.Identity += squeeze(m.text[term.Location.Offset:step.Location.Offset])
			all = append(all, w)
		}
	}
	return all
}
