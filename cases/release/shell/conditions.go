package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// relaxConditions turns -e off in the subshells of a condition, which the interpreter forgets to do.
func (s *Script) relaxConditions() {
	var conditions []*syntax.Stmt
	functions := map[string]*syntax.Stmt{}
	syntax.Walk(s.file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.IfClause:
			conditions = append(conditions, n.Cond...)
		case *syntax.WhileClause:
			conditions = append(conditions, n.Cond...)
		case *syntax.FuncDecl:
			functions[n.Name.Value] = n.Body
		case *syntax.BinaryCmd:
			if n.Op == syntax.AndStmt || n.Op == syntax.OrStmt {
				conditions = append(conditions, n.X)
			}
		case *syntax.Stmt:
			if n.Negated {
				conditions = append(conditions, n)
			}
		}
		return true
	})
	relaxed := map[*syntax.Stmt]bool{}
	for _, condition := range conditions {
		for _, statement := range forked(condition) {
			if !relaxed[statement] {
				inner := *statement
				relaxed[statement], relaxed[&inner] = true, true
				if subshell, ok := inner.Cmd.(*syntax.Subshell); ok {
					subshell.Stmts = append([]*syntax.Stmt{lenient}, subshell.Stmts...)
					continue
				}
				*statement = syntax.Stmt{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{lenient, &inner}}}
			}
		}
		syntax.Walk(condition, func(node syntax.Node) bool {
			// A function is written once for all its calls, so its subshells cannot be relaxed for one.
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				if body := functions[call.Args[0].Lit()]; body != nil && len(forked(body)) > 0 {
					s.obstacle = "it tests a function that has a subshell"
				}
			}
			return true
		})
	}
}

// forked finds the statements that run more than a simple command in a shell of their own.
func forked(root *syntax.Stmt) (found []*syntax.Stmt) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if _, ok := n.Cmd.(*syntax.Subshell); ok {
				found = append(found, n)
			}
		case *syntax.BinaryCmd:
			for _, side := range []*syntax.Stmt{n.X, n.Y} {
				if (n.Op == syntax.Pipe || n.Op == syntax.PipeAll) && bodies(side.Cmd) != nil {
					found = append(found, side)
				}
			}
		}
		return true
	})
	return found
}

// quoteMatch makes the quoted parts right of =~ literal, as they are to bash.
func quoteMatch(test *syntax.BinaryTest) {
	pattern, ok := test.Y.(*syntax.Word)
	if !ok || test.Op != syntax.TsReMatch {
		return
	}
	for _, part := range pattern.Parts {
		switch quoted := part.(type) {
		case *syntax.SglQuoted:
			quoted.Value = regexp.QuoteMeta(quoted.Value)
		case *syntax.DblQuoted:
			for _, inner := range quoted.Parts {
				if text, ok := inner.(*syntax.Lit); ok {
					text.Value = regexp.QuoteMeta(text.Value)
				}
			}
		}
	}
}

var numberTests = []string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}

// comparesNonNumber reports whether a call is a test that bash refuses, where the interpreter would read a zero.
func comparesNonNumber(args []string) bool {
	notNumber := func(arg string) bool {
		_, err := strconv.Atoi(strings.TrimSpace(arg))
		return err != nil
	}
	for i := 2; i+1 < len(args) && (args[0] == "[" || args[0] == "test"); i++ {
		if slices.Contains(numberTests, args[i]) && (notNumber(args[i-1]) || notNumber(args[i+1])) {
			return true
		}
	}
	return false
}
