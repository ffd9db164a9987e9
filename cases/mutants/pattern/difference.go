package pattern

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
)

// Example is a shortest text that the pattern matches.
func Example(pattern string) string {
	example, _ := Difference(`[^\s\S]`, pattern)
	return example
}

// Difference returns a shortest text that exactly one of the patterns matches.
// It reports false if there provably is none, or if a pattern is invalid.
// Where the search would be too long, it reports true with no text.
func Difference(a, b string) (string, bool) {
	var programs [2]*syntax.Prog
	for i, pattern := range []string{a, b} {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return "", false
		}
		if programs[i], err = syntax.Compile(parsed.Simplify()); err != nil {
			return "", false
		}
	}
	const mostStates = 20_000
	letters, seen := alphabet(programs), map[string]bool{}
	for queue := []state{{last: -1}}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if end := current.step(programs, -1); end.runs[0].matched != end.runs[1].matched {
			return current.text, true
		}
		if len(seen) > mostStates {
			return "", true
		}
		for _, letter := range letters {
			next := current.step(programs, letter)
			if key := fmt.Sprint(next.runs, syntax.EmptyOpContext(letter, -1)); !seen[key] {
				seen[key], queue = true, append(queue, next)
			}
		}
	}
	return "", false
}

// state is where both patterns stand after reading a text.
type state struct {
	runs [2]run
	text string
	last rune
}

// run is one pattern's search, which may start at any place in the text.
type run struct {
	waiting []uint32
	matched bool
}

// step reads one letter, or the end of the text if it is -1.
func (s state) step(programs [2]*syntax.Prog, letter rune) state {
	next := state{text: s.text + string(letter), last: letter}
	for i, program := range programs {
		next.runs[i] = s.runs[i].step(program, syntax.EmptyOpContext(s.last, letter), letter)
	}
	return next
}

func (r run) step(program *syntax.Prog, context syntax.EmptyOp, letter rune) (next run) {
	visited := map[uint32]bool{}
	for todo := append(slices.Clone(r.waiting), uint32(program.Start)); len(todo) > 0 && !r.matched; todo = todo[1:] {
		inst := &program.Inst[todo[0]]
		if visited[todo[0]] {
			continue
		}
		visited[todo[0]] = true
		switch inst.Op {
		case syntax.InstMatch:
			r.matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			if inst.Op != syntax.InstEmptyWidth || syntax.EmptyOp(inst.Arg)&^context == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstFail:
		default:
			if letter >= 0 && inst.MatchRune(letter) {
				next.waiting = append(next.waiting, inst.Out)
			}
		}
	}
	if r.matched {
		return run{matched: true}
	}
	slices.Sort(next.waiting)
	return run{waiting: slices.Compact(next.waiting)}
}

// alphabet has one letter for each set that the programs cannot tell apart, the plainest first.
func alphabet(programs [2]*syntax.Prog) (letters []rune) {
	candidates := []rune("abcdefghijklmnopqrstuvwxyz0123456789-._/:ABCDEFGHIJKLMNOPQRSTUVWXYZ@+=~!#$%&()*,;<>?[]^{|}\"'\\` \t\n")
	var tests []*syntax.Inst
	for _, program := range programs {
		for i, inst := range program.Inst {
			for _, r := range inst.Rune {
				candidates = append(candidates, r, max(r-1, 0), min(r+1, unicode.MaxRune), unicode.SimpleFold(r), unicode.SimpleFold(unicode.SimpleFold(r)))
			}
			if len(inst.Rune) > 0 {
				tests = append(tests, &program.Inst[i])
			}
		}
	}
	seen := map[string]bool{}
	for _, letter := range candidates {
		signature := fmt.Append(nil, syntax.EmptyOpContext(letter, -1))
		for _, test := range tests {
			if signature = append(signature, 0); test.MatchRune(letter) {
				signature[len(signature)-1] = 1
			}
		}
		if !seen[string(signature)] {
			seen[string(signature)], letters = true, append(letters, letter)
		}
	}
	return letters
}
