package cel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antlr4-go/antlr/v4"
	"github.com/google/cel-go/parser/gen"

	"github.com/proof-of-teeth/teeth/cases/mutants/pattern"
)

// Weakening is an expression with one small edit.
type Weakening struct {
	Operator string
	// Text is the whole edited expression, and Offset the byte at which the edit starts.
	Text   string
	Offset int
	// Description completes "... and all cases still pass".
	Description string
	// Example is a string that tells the two apart, where one is known.
	Example *string
}

// operators each look at one node.
var operators = []func(*Expression, node) []Weakening{
	(*Expression).dropOperands,
	(*Expression).dropGuard,
	(*Expression).dropNegation,
	(*Expression).moveBoundary,
	(*Expression).swapQuantifier,
	(*Expression).dropElements,
	(*Expression).loosenPattern,
	(*Expression).loosenMatch,
	(*Expression).loosenEquality,
	(*Expression).ignoreContainers,
}

// Weaken returns each weakening once.
func (e *Expression) Weaken() (all []Weakening) {
	seen := map[string]bool{squeeze(string(e.text)): true}
	for _, n := range e.nodes {
		for _, operator := range operators {
			for _, w := range operator(e, n) {
				if key := squeeze(w.Text); !seen[key] {
					seen[key], all = true, append(all, w)
				}
			}
		}
	}
	return all
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (e *Expression) edit(operator string, at span, with, format string, args ...any) Weakening {
	before := string(e.text[:at.start])
	return Weakening{Operator: operator, Text: before + with + string(e.text[at.end:]), Offset: len(before), Description: fmt.Sprintf(format, args...)}
}

// without removes one of several parts with a separator. A part that is there twice makes no difference.
func (e *Expression) without(operator string, parts []node, i int) []Weakening {
	if slices.ContainsFunc(slices.Concat(parts[:i], parts[i+1:]), func(other node) bool { return other.GetText() == parts[i].GetText() }) {
		return nil
	}
	at := spanOf(parts[i])
	if i+1 < len(parts) {
		at.end = spanOf(parts[i+1]).start
	} else if i > 0 {
		at.start = spanOf(parts[i-1]).end
	}
	w := e.edit(operator, at, "", "%s can be dropped", e.quoted(parts[i]))
	w.Offset = len(string(e.text[:spanOf(parts[i]).start]))
	return []Weakening{w}
}

func children(n node) (parts []node) {
	for _, child := range n.GetChildren() {
		if part, ok := child.(node); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

func (e *Expression) dropOperands(n node) (all []Weakening) {
	switch n.(type) {
	case *gen.ConditionalOrContext, *gen.ConditionalAndContext:
	default:
		return nil
	}
	operands := children(n)
	for i, operand := range operands {
		operator := "drop-operand"
		if guards(operand) {
			operator = "drop-guard"
		}
		if len(operands) > 1 {
			all = append(all, e.without(operator, operands, i)...)
		}
	}
	return all
}

// dropGuard is for the guard of a `? :`. One that is an operand goes as such.
func (e *Expression) dropGuard(n node) []Weakening {
	choice, ok := n.(*gen.ExprContext)
	if !ok || choice.GetOp() == nil || !guards(choice.GetE()) {
		return nil
	}
	return []Weakening{e.edit("drop-guard", spanOf(choice.GetE()), strconv.FormatBool(isHas(bare(choice.GetE()))), "the guard %s can be dropped", e.quoted(choice.GetE()))}
}

func (e *Expression) dropNegation(n node) []Weakening {
	not, ok := n.(*gen.LogicalNotContext)
	if !ok {
		return nil
	}
	return []Weakening{e.edit("drop-negation", tokenSpan(not.GetOps()[0]), "", "%s can lose its `!`", e.quoted(n))}
}

func comparison(n node) (left node, op antlr.Token, right node) {
	if relation, ok := n.(*gen.RelationContext); ok && relation.GetOp() != nil {
		return relation.Relation(0), relation.GetOp(), relation.Relation(1)
	}
	return nil, nil, nil
}

// isSize matches what is never negative.
var isSize = regexp.MustCompile(`^size\(.*\)$|\.size\(\)$`)

func (e *Expression) moveBoundary(n node) (all []Weakening) {
	left, op, right := comparison(n)
	if op == nil || op.GetText() == "in" {
		return nil
	}
	relation := op.GetText()
	moved, ordered := map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}[relation]
	if ordered {
		all = append(all, e.edit("move-boundary", tokenSpan(op), moved, "%s can have `%s` for `%s`", e.quoted(n), moved, relation))
	}
	// The other way round takes another number.
	for side, operand := range []node{right, left} {
		step := 1
		if ordered && (relation == "<" || relation == ">=") == (side == 0) {
			step = -1
		}
		number, ok := intValue(operand)
		if ok && (number+step >= 0 || relation == ">" || relation == "<=" || !isSize.MatchString([]node{left, right}[side].GetText())) {
			all = append(all, e.edit("move-boundary", spanOf(operand), strconv.Itoa(number+step), "%s can have %d for %d", e.quoted(n), number+step, number))
		}
	}
	return all
}

func (e *Expression) swapQuantifier(n node) []Weakening {
	c, _ := call(n, "all", "exists", "exists_one", "existsOne")
	if c == nil {
		return nil
	}
	was, other := c.GetId().GetText(), "exists"
	if was == other {
		other = "all"
	}
	if list, ok := bare(c.Member()).(*gen.CreateListContext); ok && list.GetElems() != nil && len(list.GetElems().GetElems()) == 1 {
		return nil
	}
	return []Weakening{e.edit("swap-quantifier", tokenSpan(c.GetId()), other, "`%s` over %s can be `%s`", was, e.quoted(c.Member()), other)}
}

func (e *Expression) dropElements(n node) (all []Weakening) {
	if _, ok := n.(*gen.ListInitContext); !ok {
		return nil
	}
	for i := range children(n) {
		all = append(all, e.without("drop-element", children(n), i)...)
	}
	return all
}

func (e *Expression) loosenPattern(n node) (all []Weakening) {
	c, args := call(n, "matches", "find", "findAll")
	if global, ok := n.(*gen.GlobalCallContext); ok && global.GetId().GetText() == "matches" && global.GetArgs() != nil {
		args = global.GetArgs().GetE()[1:]
	} else if c == nil {
		return nil
	}
	for _, arg := range args {
		value, _ := stringValue(arg)
		for _, l := range pattern.Loosen(value) {
			w := e.edit("loosen-"+l.Part, spanOf(arg), literal(l.Pattern, bare(arg).GetText()), "the pattern %s can %s", e.quoted(arg), l.How)
			w.Example = &l.Example
			all = append(all, w)
		}
	}
	return all
}

func (e *Expression) loosenMatch(n node) []Weakening {
	c, args := call(n, "matches", "startsWith", "endsWith")
	if c == nil {
		return nil
	}
	was, at := c.GetId().GetText(), span{c.GetId().GetStart(), spanOf(args[0]).end}
	value, known := stringValue(args[0])
	argument, example := e.source(spanOf(args[0])), "x"+value+"x"
	if was == "matches" {
		part := pattern.Literal(value)
		var differ bool
		if example, differ = pattern.Difference(value, regexp.QuoteMeta(part)); part == "" || !differ {
			return nil
		}
		argument = literal(part, bare(args[0]).GetText())
	} else if known && value == "" {
		return nil
	}
	w := e.edit("loosen-match", at, "contains("+argument, "`%s` on %s can be `contains(%s)`", was, e.quoted(c.Member()), argument)
	w.Example = &example
	return []Weakening{w}
}

// closed matches fields whose few values are known.
var closed = regexp.MustCompile(`^(request\.operation|(object|oldObject|request\.kind)\.kind)$`)

func (e *Expression) loosenEquality(n node) []Weakening {
	left, op, right := comparison(n)
	if op == nil || op.GetText() != "==" && op.GetText() != "!=" {
		return nil
	}
	if _, ok := stringValue(left); ok {
		left, right = right, left
	}
	value, ok := stringValue(right)
	if !ok || value == "" || closed.MatchString(left.GetText()) && (e.Prefixed == nil || !e.Prefixed(value)) {
		return nil
	}
	receiver := e.source(spanOf(left))
	if _, sum := core(left).(*gen.CalcContext); sum {
		receiver = "(" + receiver + ")"
	}
	with := strings.TrimSuffix(op.GetText(), "=")
	with = strings.TrimPrefix(with, "=") + receiver + ".startsWith(" + e.source(spanOf(right)) + ")"
	w := e.edit("loosen-equality", spanOf(n), with, "%s can test only a prefix", e.quoted(n))
	w.Example = new(value + "x")
	return []Weakening{w}
}

func (e *Expression) ignoreContainers(n node) []Weakening {
	field, ok := n.(*gen.SelectContext)
	if !ok || !slices.Contains([]string{"containers", "initContainers", "ephemeralContainers"}, field.GetId().GetText()) {
		return nil
	}
	if strings.HasSuffix(strings.ReplaceAll(n.GetText(), "?", ""), "template.spec.ephemeralContainers") {
		return nil // the API refuses a template that has any
	}
	whole := n
	switch parent, _ := n.GetParent().(node); {
	case strings.Contains(n.GetText(), "?"):
		if c, _ := call(parent, "orValue"); c == nil {
			return nil
		}
		whole = parent
	case slices.ContainsFunc(e.nodes, func(other node) bool {
		return isHas(other) && spanOf(other) == span{spanOf(n).start - len("has("), spanOf(n).end + 1}
	}):
		return nil
	}
	return []Weakening{e.edit("ignore-containers", spanOf(whole), "[]", "%s can be ignored", e.quoted(n))}
}
