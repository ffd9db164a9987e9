package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The interpreter differs from bash in ways that would change a verdict, so
// the tree is rewritten until the two agree. These commands serve that.
const (
	// statusCommand ends with the status that it is given.
	statusCommand = "__status"
	// spoolCommand keeps its input as a file in memory, and prints the name.
	spoolCommand = "__spool"
	// roundCommand checks the limits in each round of a loop.
	roundCommand = "__round"
	// foreignCommand runs a builtin that would look at the host as a program that is not known.
	foreignCommand = "__foreign"
)

func snippet(text string) *syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		panic(err) // the texts are the constants below
	}
	return file.Stmts[0]
}

var (
	nothing       = snippet(":")
	lenient       = snippet("set +e")
	spool         = snippet(spoolCommand)
	round         = snippet(roundCommand + " $((__kept=0))")
	keepStatus    = snippet("__kept=$?")
	restoreStatus = snippet(statusCommand + " ${__kept:-0} $((__kept=0)) && :")
)

func (s *Script) matchBash() {
	s.relaxConditions()
	var nodes []syntax.Node
	syntax.Walk(s.file, func(node syntax.Node) bool {
		nodes = append(nodes, node)
		return node != lenient // shared by all scripts
	})
	// Inner nodes first, so that each sees its parts as they will run.
	for _, node := range slices.Backward(nodes) {
		switch n := node.(type) {
		case *syntax.File:
			n.Stmts = spareCompounds(n.Stmts)
		case *syntax.Subshell:
			n.Stmts = spareCompounds(n.Stmts)
		case *syntax.CmdSubst:
			// Bash turns -e off inside $( ). A lone redirection is the shortcut $(<file).
			if len(n.Stmts) > 0 && n.Stmts[0].Cmd != nil {
				n.Stmts = append([]*syntax.Stmt{lenient}, n.Stmts...)
			}
		case *syntax.Word:
			s.spoolSubstitutions(n)
		case *syntax.Stmt:
			s.rewriteStatement(n)
		case *syntax.BinaryTest:
			quoteMatch(n)
		case *syntax.CoprocClause:
			s.obstacle = "it starts a coprocess"
		case *syntax.WordIter:
			if slices.ContainsFunc(n.Items, func(w *syntax.Word) bool { return strings.ContainsAny(w.Lit(), "*?") }) {
				s.obstacle = "it lists files"
			}
		case *syntax.ParamExp:
			if n.Param != nil && slices.Contains([]string{"PIPESTATUS", "RANDOM", "SECONDS"}, n.Param.Value) {
				s.obstacle = "it reads $" + n.Param.Value
			}
		case *syntax.Redirect:
			if n.N != nil && !slices.Contains([]string{"0", "1", "2"}, n.N.Value) {
				s.obstacle = "it opens a file descriptor"
			}
		}
	}
}

func (s *Script) rewriteStatement(statement *syntax.Stmt) {
	if statement.Background {
		s.obstacle = "it starts a command in the background"
	}
	for _, body := range bodies(statement.Cmd) {
		*body = spareCompounds(*body)
	}
	switch c := statement.Cmd.(type) {
	case *syntax.IfClause:
		c.Cond = spareCompounds(c.Cond)
	case *syntax.ForClause:
		c.Do = append([]*syntax.Stmt{round}, c.Do...)
	case *syntax.WhileClause:
		c.Do = append([]*syntax.Stmt{round}, c.Do...)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			// Bash runs the last command of a pipeline in a subshell too, so what it sets is lost.
			c.Y = &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: spareCompounds([]*syntax.Stmt{c.Y})}}
		}
		if _, loop := c.X.Cmd.(*syntax.WhileClause); loop {
			c.X = &syntax.Stmt{Cmd: &syntax.Block{Stmts: spareCompounds([]*syntax.Stmt{c.X})}}
		}
		if slices.ContainsFunc(bodies(c.Y.Cmd), endsSpared) {
			s.obstacle = "it nests lists of && and || in a way that is not interpreted"
		}
	}
	if statement.Negated {
		// Bash ignores -e inside a negated command, as it does left of &&.
		inner := *statement
		inner.Negated = false
		statement.Cmd, statement.Redirs = &syntax.BinaryCmd{Op: syntax.AndStmt, X: &inner, Y: nothing}, nil
	}
}

// endsSpared reports whether a body can end with a failure that -e lets pass.
func endsSpared(body *[]*syntax.Stmt) bool {
	if len(*body) == 0 {
		return false
	}
	var spared func(*syntax.Stmt) bool
	spared = func(last *syntax.Stmt) bool {
		list, ok := last.Cmd.(*syntax.BinaryCmd)
		return last.Negated || ok && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt && spared(list.Y))
	}
	return spared((*body)[len(*body)-1])
}

// spareCompounds keeps -e from ending the script at an if, loop or block whose
// status comes from such a failure, and leaves that status in $?.
func spareCompounds(statements []*syntax.Stmt) (rewritten []*syntax.Stmt) {
	for _, statement := range statements {
		rewritten = append(rewritten, statement)
		spared := false
		for _, body := range bodies(statement.Cmd) {
			// The interpreter also forgets the status of a while loop's last round.
			if _, loop := statement.Cmd.(*syntax.WhileClause); loop || endsSpared(body) {
				*body, spared = append(*body, keepStatus), true
			}
		}
		if spared {
			rewritten = append(rewritten, restoreStatus)
		}
	}
	return rewritten
}

// spoolSubstitutions replaces <( ), for which the interpreter would make a named pipe on the disk.
func (s *Script) spoolSubstitutions(word *syntax.Word) {
	for i, part := range word.Parts {
		substitution, ok := part.(*syntax.ProcSubst)
		if !ok {
			continue
		}
		if substitution.Op != syntax.CmdIn {
			s.obstacle = "it writes to a process substitution"
		}
		source := &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: spareCompounds(substitution.Stmts)}}
		word.Parts[i] = &syntax.CmdSubst{Stmts: []*syntax.Stmt{{Cmd: &syntax.BinaryCmd{Op: syntax.Pipe, X: source, Y: spool}}}}
	}
}
