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

// logStatements finds the echo and printf statements whose text nothing can read back.
func logStatements(statements []*syntax.Stmt) (found []*syntax.Stmt) {
	for _, statement := range statements {
		if slices.ContainsFunc(statement.Redirs, keepsOutput) {
			continue
		}
		switch c := statement.Cmd.(type) {
		case *syntax.CallExpr:
			words := literals(c)
			if len(words) > 0 && (words[0] == "echo" || words[0] == "printf") && !slices.Contains(words, "-v") && !acts(c) {
				found = append(found, statement)
			}
		case *syntax.BinaryCmd:
			if c.Op == syntax.AndStmt || c.Op == syntax.OrStmt {
				found = append(found, logStatements([]*syntax.Stmt{c.X, c.Y})...)
			}
		}
		for _, body := range bodies(statement.Cmd) {
			found = append(found, logStatements(*body)...)
		}
	}
	return found
}

func keepsOutput(r *syntax.Redirect) bool {
	if r.Op != syntax.RdrOut && r.Op != syntax.AppOut && r.Op != syntax.RdrAll && r.Op != syntax.AppAll {
		return false
	}
	var target strings.Builder
	_ = syntax.NewPrinter().Print(&target, r.Word) // a builder takes anything
	return !strings.Contains(target.String(), "GITHUB_STEP_SUMMARY") && !strings.HasPrefix(target.String(), "/dev/")
}

// acts reports whether expanding a call's words can do more than give text.
func acts(call *syntax.CallExpr) (found bool) {
	syntax.Walk(call, func(node syntax.Node) bool {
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
	for i := statement.Cmd.Pos().Offset(); i < statement.Cmd.End().Offset(); i++ {
		logic[i] = ' '
	}
	syntax.Walk(statement.Cmd, func(node syntax.Node) bool {
		if substitution, ok := node.(*syntax.CmdSubst); ok {
			substitution.Stmts = nil
		}
		return true
	})
}

var (
	comparison = regexp.MustCompile(`(?:\s|^)(?:==?|!=|=~|-eq|-ne|-gt|-ge|-lt|-le)\s+(\S+)|(\S+)\s+(?:==?|!=)\s|"([\w./-]+)"|'([\w./-]+)'|([^\s(]+)\)|grep\s+(?:-\S+\s+)*(\S+)`)
	literal    = regexp.MustCompile(`\$\{?\w+|[\w./@-]+(?:\[bot\])?`)
	testLine   = regexp.MustCompile(`\[ |\btest `)
)

// Candidates lists the texts that the script may tell apart in the value that
// it calls mention: what the tests that name it compare with, or else what any does.
func (s *Script) Candidates(mention string) []string {
	var scope []string
	for line := range strings.Lines(s.Logic) {
		if !strings.Contains(line, mention) {
			continue
		}
		if !testLine.MatchString(line) {
			scope = nil
			break
		}
		scope = append(scope, line)
	}
	text, candidates := strings.Join(scope, ""), []string{""}
	if scope == nil {
		text, candidates = s.Logic, []string{"true", "false", "", "0", "1"}
	}
	if strings.Contains(text, " -g") || strings.Contains(text, " -l") {
		candidates = append(candidates, "0", "999999")
	}
	for _, match := range comparison.FindAllStringSubmatch(text, -1) {
		for _, word := range literal.FindAllString(strings.Join(match[1:], " "), -1) {
			if word[0] != '$' && !strings.Contains(word, Placeholder) && !slices.Contains(candidates, word) {
				candidates = append(candidates, word)
			}
		}
	}
	return candidates
}

// Mentions reports whether the script's logic has the word, other than as a key of the JSON that it is given.
func (s *Script) Mentions(word string) bool {
	return strings.Count(s.Logic, word) > strings.Count(s.Logic, `"`+word+`": `)
}

// Placeholder starts each word that stands for a text that is not known.
const Placeholder = "teeth_unknown_"
