package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// bodies returns the lists of statements that give a compound command its status.
func bodies(command syntax.Command) (all []*[]*syntax.Stmt) {
	switch c := command.(type) {
	case *syntax.Block:
		all = append(all, &c.Stmts)
	case *syntax.ForClause:
		all = append(all, &c.Do)
	case *syntax.WhileClause:
		all = append(all, &c.Do)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			all = append(all, &c.Then)
		}
	case *syntax.CaseClause:
		for _, item := range c.Items {
			all = append(all, &item.Stmts)
		}
	}
	return all
}

// uncaptured lists the statements whose output goes to the log or to the step's summary.
func uncaptured(statements []*syntax.Stmt) (found []*syntax.Stmt) {
	for _, statement := range statements {
		if slices.ContainsFunc(statement.Redirs, keepsOutput) {
			continue
		}
		found = append(found, statement)
		if c, ok := statement.Cmd.(*syntax.BinaryCmd); ok {
			if c.Op == syntax.AndStmt || c.Op == syntax.OrStmt {
				found = append(found, uncaptured([]*syntax.Stmt{c.X, c.Y})...)
			} else if teesToSummary.MatchString(printed(c.Y)) {
				found = append(found, uncaptured([]*syntax.Stmt{c.X})...)
			}
		}
		for _, body := range bodies(statement.Cmd) {
			found = append(found, uncaptured(*body)...)
		}
	}
	return found
}

var teesToSummary = regexp.MustCompile(`^tee (-a )?"?\$\{?GITHUB_STEP_SUMMARY\}?"?$`)

// logStatements finds the statements that only write text which nothing can read back.
func logStatements(file *syntax.File) []*syntax.Stmt {
	all := uncaptured(file.Stmts)
	// A function's statements count if the output of none of its calls is captured.
	captured := map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok && !slices.Contains(all, statement) {
			captured[commandName(statement)] = true
		}
		return true
	})
	for _, statement := range file.Stmts {
		if function, ok := statement.Cmd.(*syntax.FuncDecl); ok && !captured[function.Name.Value] {
			all = append(all, uncaptured([]*syntax.Stmt{function.Body})...)
		}
	}
	return slices.DeleteFunc(all, func(statement *syntax.Stmt) bool {
		switch commandName(statement) {
		case "echo", "printf":
			return slices.Contains(literals(statement.Cmd.(*syntax.CallExpr)), "-v") || acts(statement)
		case "cat":
			return len(statement.Cmd.(*syntax.CallExpr).Args) > 1 || acts(statement)
		}
		return true
	})
}

func commandName(statement *syntax.Stmt) string {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func printed(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // a builder takes anything
	return text.String()
}

func keepsOutput(r *syntax.Redirect) bool {
	if r.Op != syntax.RdrOut && r.Op != syntax.AppOut && r.Op != syntax.RdrAll && r.Op != syntax.AppAll {
		return false
	}
	target := printed(r.Word)
	return !strings.Contains(target, "GITHUB_STEP_SUMMARY") && !strings.HasPrefix(target, "/dev/")
}

// acts reports whether expanding a statement's words can do more than give text.
func acts(statement *syntax.Stmt) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.ArithmExp:
			found = true
		case *syntax.ParamExp:
			found = found || n.Exp != nil && strings.ContainsAny(n.Exp.Op.String(), "=?")
		case *syntax.Redirect:
			found = found || keepsOutput(n)
		case *syntax.Lit:
			found = found || n.Value == "tee" || strings.HasPrefix(n.Value, "::set-output")
		case *syntax.SglQuoted:
			found = found || strings.HasPrefix(n.Value, "::set-output")
		}
		return !found
	})
	return found
}

// silence blanks a log statement out of the script's logic, and drops the commands that only fill in its text.
func silence(statement *syntax.Stmt, logic []byte) {
	parts := []syntax.Node{statement.Cmd}
	for _, r := range statement.Redirs {
		if r.Hdoc != nil {
			parts = append(parts, r.Hdoc)
		}
	}
	for _, part := range parts {
		for i := part.Pos().Offset(); i < min(part.End().Offset(), uint(len(logic))); i++ {
			logic[i] = ' '
		}
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		if substitution, ok := node.(*syntax.CmdSubst); ok {
			substitution.Stmts = nil
		}
		return true
	})
}
