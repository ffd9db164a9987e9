// Package shell interprets a step's script in this process, with no files,
// network or other programs, and says when that is not enough to tell how it ends.
package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Script is a parsed `run`.
type Script struct {
	// Logic is the script without the statements that only write to the log.
	Logic string
	// Branches reports whether the way that it ends can depend on a value.
	Branches bool
	// Fails reports whether it has a statement whose purpose is to fail.
	Fails bool
	// Variables are those that it reads and does not set.
	Variables []string
	// Indirect reports whether it can read variables that it does not name.
	Indirect bool

	file    *syntax.File
	options []string
	// obstacle says why it cannot be interpreted, if it cannot.
	obstacle string
}

var (
	// trivial is the part of PowerShell and cmd that bash reads the same way.
	trivial  = regexp.MustCompile(`(?i)^(\s*((echo|write-host|write-output) [^\n;|&<>()` + "`" + `]*|exit \d+|#.*)?\r?(\n|$))*$`)
	exitLine = regexp.MustCompile(`(?im)^\s*exit (\d+)`)
	indirect = regexp.MustCompile(`\$\{!|\$ENV\b|\b(env|printenv)\b`)
)

// Parse reads a script for the step's `shell`, which is empty for the default of Linux and macOS.
func Parse(text, shell string) *Script {
	s := &Script{Logic: text, Branches: true}
	program := s.readShell(shell)
	if program != "bash" && program != "sh" {
		if !trivial.MatchString(text) {
			s.obstacle = "it is written for " + program
			return s
		}
		if exit := exitLine.FindStringSubmatch(text); exit != nil {
			text = "exit " + exit[1]
		} else {
			text = ""
		}
		s.options = nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		s.obstacle = "it does not parse: " + err.Error()
		return s
	}
	s.file, s.Branches = file, false
	logic := []byte(text)
	for _, statement := range logStatements(file) {
		silence(statement, logic)
	}
	s.Logic = string(logic)
	s.Indirect = indirect.MatchString(s.Logic)
	s.survey(program == "sh")
	s.matchBash()
	return s
}

// readShell sets the options that GitHub starts the shell with, and returns its name.
func (s *Script) readShell(shell string) string {
	words := strings.Fields(shell)
	switch {
	case len(words) == 0:
		s.options = []string{"-e"}
		return "bash"
	case shell == "bash":
		s.options = []string{"-e", "-o", "pipefail"}
	case shell == "sh":
		s.options = []string{"-e"}
	}
	for _, word := range words[1:] {
		switch {
		case word == "pipefail", word == "errexit", word == "nounset":
			s.options = append(s.options, "-o", word)
		case strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--"):
			for _, flag := range word {
				if flag == 'e' || flag == 'u' {
					s.options = append(s.options, "-"+string(flag))
				}
			}
		}
	}
	return words[0][strings.LastIndex(words[0], "/")+1:]
}

// survey notes what the script reads, and whether it decides anything.
func (s *Script) survey(posix bool) {
	var set []string
	bashism := func() {
		if posix {
			s.obstacle = "it needs bash, and `sh` may be another shell"
		}
	}
	syntax.Walk(s.file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.ForClause, *syntax.LetClause:
			s.Branches = true
		case *syntax.TestClause, *syntax.ArithmCmd:
			s.Branches = true
			bashism()
		case *syntax.ArrayExpr, *syntax.ProcSubst:
			bashism()
		case *syntax.Redirect:
			if n.Op == syntax.WordHdoc {
				bashism()
			}
		case *syntax.WordIter:
			set = append(set, n.Name.Value)
		case *syntax.Assign:
			if n.Name != nil {
				set = append(set, n.Name.Value)
			}
		case *syntax.ParamExp:
			s.Branches = s.Branches || n.Exp != nil
			if n.Param != nil && syntax.ValidName(n.Param.Value) && !slices.Contains(s.Variables, n.Param.Value) {
				s.Variables = append(s.Variables, n.Param.Value)
			}
		case *syntax.CallExpr:
			words := literals(n)
			if len(words) > 0 && slices.Contains([]string{"read", "mapfile", "readarray"}, words[0]) {
				set = append(set, words[1:]...)
			}
			if len(words) > 0 && (words[0] == "[" || words[0] == "test") && slices.Contains(words, "==") || slices.Contains(words, "pipefail") {
				bashism()
			}
			s.surveyCall(words)
		}
		return true
	})
	s.Variables = slices.DeleteFunc(s.Variables, func(name string) bool { return slices.Contains(set, name) })
	s.Fails = s.Fails || s.endsInTest(s.file.Stmts)
}

func (s *Script) surveyCall(words []string) {
	if len(words) == 0 {
		return
	}
	switch words[0] {
	case "[", "test", "jq", "grep", "egrep", "":
		s.Branches = true
	case "false":
		s.Fails = true
	case "exit", "return":
		s.Fails = s.Fails || len(words) > 1 && words[1] != "0"
		s.Branches = s.Branches || len(words) > 1 && !slices.Contains([]string{"0", "1"}, words[1])
	}
}

var jqFails = regexp.MustCompile(`^(-[a-zA-Z]*e[a-zA-Z]*|--exit-status)$|halt_error|\berror\(`)

// endsInTest reports whether a statement leaves the status of a test as its own.
func (s *Script) endsInTest(statements []*syntax.Stmt) bool {
	return slices.ContainsFunc(statements, func(statement *syntax.Stmt) bool {
		switch c := statement.Cmd.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd:
			return true
		case *syntax.BinaryCmd:
			pipefail := c.Op == syntax.Pipe && (slices.Contains(s.options, "pipefail") || strings.Contains(s.Logic, "pipefail"))
			return s.endsInTest([]*syntax.Stmt{c.Y}) || pipefail && s.endsInTest([]*syntax.Stmt{c.X})
		case *syntax.CallExpr:
			words := literals(c)
			return len(words) > 0 && (slices.Contains([]string{"[", "test", "grep", "egrep", Placeholder}, words[0]) ||
				words[0] == "jq" && slices.ContainsFunc(words, jqFails.MatchString))
		case *syntax.FuncDecl:
			return s.endsInTest([]*syntax.Stmt{c.Body})
		}
		return slices.ContainsFunc(bodies(statement.Cmd), func(body *[]*syntax.Stmt) bool { return s.endsInTest(*body) })
	})
}

// literals returns a call's words, with an empty text for each that has to be expanded.
func literals(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = word.Lit()
		if quoted, ok := word.Parts[0].(*syntax.SglQuoted); ok && len(word.Parts) == 1 {
			words[i] = quoted.Value
		}
	}
	return words
}
