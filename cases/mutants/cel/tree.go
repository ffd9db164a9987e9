// Package cel weakens CEL expressions on their syntax tree, and leaves the rest of the author's text as it is.
package cel

import (
	"strconv"
	"strings"

	"github.com/antlr4-go/antlr/v4"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"
	"github.com/google/cel-go/parser/gen"
)

// Expression is a parsed CEL text. It uses the parser's concrete tree, since only that knows where each part ends.
type Expression struct {
	// Prefixed reports whether a request could be for a kind whose name is longer than the given one and starts with it. It may be nil.
	Prefixed func(kind string) bool

	text []rune
	// nodes holds every node, parents first.
	nodes []node
}

type node = antlr.ParserRuleContext

// Parse returns an expression without nodes if the text is not CEL.
func Parse(text string) *Expression {
	lexer := gen.NewCELLexer(antlr.NewInputStream(text))
	grammar := gen.NewCELParser(antlr.NewCommonTokenStream(lexer, antlr.TokenDefaultChannel))
	faults := &faultListener{}
	for _, recognizer := range []antlr.Recognizer{lexer, grammar} {
		recognizer.RemoveErrorListeners()
		recognizer.AddErrorListener(faults)
	}
	e := &Expression{text: []rune(text)}
	if root := grammar.Start_(); !faults.any {
		e.collect(root)
	}
	return e
}

type faultListener struct {
	antlr.DefaultErrorListener
	any bool
}

func (l *faultListener) SyntaxError(antlr.Recognizer, any, int, int, string, antlr.RecognitionException) {
	l.any = true
}

func (e *Expression) collect(tree antlr.Tree) {
	if n, ok := tree.(node); ok {
		e.nodes = append(e.nodes, n)
	}
	for _, child := range tree.GetChildren() {
		e.collect(child)
	}
}

// span is a range of runes.
type span struct{ start, end int }

func spanOf(n node) span { return span{n.GetStart().GetStart(), n.GetStop().GetStop() + 1} }

func tokenSpan(t antlr.Token) span { return span{t.GetStart(), t.GetStop() + 1} }

func (e *Expression) source(s span) string { return string(e.text[s.start:s.end]) }

// quoted shows a node in a description.
func (e *Expression) quoted(n node) string {
	const longest = 70
	text := []rune(strings.Join(strings.Fields(e.source(spanOf(n))), " "))
	if len(text) > longest {
		text = append(append(text[:longest/2:longest/2], '…'), text[len(text)-longest/2:]...)
	}
	return "`" + string(text) + "`"
}

// core descends through the nodes that only wrap another.
func core(n node) node {
	for n.GetChildCount() == 1 {
		child, ok := n.GetChild(0).(node)
		if !ok {
			break
		}
		n = child
	}
	return n
}

// bare is core, also through parentheses.
func bare(n node) node {
	if nested, ok := core(n).(*gen.NestedContext); ok {
		return bare(nested.GetE())
	}
	return core(n)
}

var literals, _ = parser.NewParser() // it has no options that could be wrong

// stringValue returns the value of a string literal.
func stringValue(n node) (string, bool) {
	if _, ok := bare(n).(*gen.StringContext); !ok {
		return "", false
	}
	parsed, faults := literals.Parse(common.NewTextSource(n.GetText()))
	if len(faults.GetErrors()) > 0 {
		return "", false
	}
	text, ok := parsed.Expr().AsLiteral().Value().(string)
	return text, ok
}

func intValue(n node) (int, bool) {
	number, err := strconv.Atoi(bare(n).GetText())
	return number, err == nil
}

// literal writes a string in the style of another literal.
func literal(value, like string) string {
	mark := like[len(like)-1:]
	if strings.EqualFold(like[:1], "r") && !strings.ContainsAny(value, mark+"\n") {
		return like[:1] + mark + value + mark
	}
	quoted := strconv.Quote(value)
	if mark == `"` {
		return quoted
	}
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "'", `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
}

// call returns a method call's arguments if it has one of the names.
func call(n node, names ...string) (*gen.MemberCallContext, []gen.IExprContext) {
	c, ok := n.(*gen.MemberCallContext)
	for _, name := range names {
		if ok && c.GetId().GetText() == name && c.GetArgs() != nil {
			return c, c.GetArgs().GetE()
		}
	}
	return nil, nil
}

func isHas(n node) bool {
	c, ok := n.(*gen.GlobalCallContext)
	return ok && c.GetId().GetText() == "has"
}

// guards reports whether n is has(...) or its negation.
func guards(n node) bool {
	if not, ok := bare(n).(*gen.LogicalNotContext); ok {
		return isHas(bare(not.Member()))
	}
	return isHas(bare(n))
}
