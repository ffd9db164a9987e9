// Package pattern weakens regular expressions, and finds texts that tell two of them apart.
package pattern

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
)

// Loosened is a regular expression that matches more than its original.
type Loosened struct {
	Pattern string
	// Part is "anchor", "count" or "class".
	Part string
	// How completes "the pattern can ...".
	How string
	// Example is a shortest text that only this one matches, if one was found.
	Example string
}

// token matches one unit of a pattern. What it leaves to the last alternative stands for itself.
var token = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\[pP]?.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\{(\d+)(,?)(\d*)\}\??|[*+?]\??|\(\?(?:P?<\w+>|[a-zA-Z-]*[:)])|.`)

// Loosen returns the pattern with one anchor, count or class loosened at a
// time, but not where that provably matches the same texts.
func Loosen(pattern string) (all []Loosened) {
	for _, at := range token.FindAllStringSubmatchIndex(pattern, -1) {
		text := pattern[at[0]:at[1]]
		part, replacements := alternatives(text, token.FindStringSubmatch(text))
		for _, replacement := range replacements {
			l := Loosened{Pattern: pattern[:at[0]] + replacement + pattern[at[1]:], Part: part, How: fmt.Sprintf("have %s for %s", replacement, text)}
			if replacement == "" {
				l.How = "lose its " + text
			}
			var differ bool
			if l.Example, differ = Difference(pattern, l.Pattern); differ && !slices.ContainsFunc(all, func(other Loosened) bool { return other.Pattern == l.Pattern }) {
				all = append(all, l)
			}
		}
	}
	return all
}

func alternatives(text string, count []string) (part string, replacements []string) {
	switch {
	case slices.Contains([]string{"^", "$", `\A`, `\z`, `\b`}, text):
		return "anchor", []string{""}
	case text == "+" || text == "+?" || text == "?":
		return "count", []string{"*"}
	case len(text) > 2 && text[0] == '[', slices.Contains([]string{`\d`, `\w`, `\s`, `\D`, `\W`, `\S`, `\.`}, text):
		return "class", []string{"."}
	case count[1] == "":
		return "", nil
	}
	least, _ := strconv.Atoi(count[1])
	most, unbounded := strconv.Atoi(count[3])
	if count[2] == "" {
		most, unbounded = least, nil
	}
	switch {
	case unbounded == nil && least > 0:
		return "count", []string{fmt.Sprintf("{%d,%d}", least-1, most), fmt.Sprintf("{%d,%d}", least, most+1)}
	case unbounded == nil:
		return "count", []string{fmt.Sprintf("{0,%d}", most+1)}
	case least > 0:
		return "count", []string{fmt.Sprintf("{%d,}", least-1)}
	}
	return "", nil
}

// Literal is the longest text that the pattern spells out and that every match holds.
func Literal(pattern string) (longest string) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	parts := []*syntax.Regexp{parsed}
	if parsed.Op == syntax.OpConcat {
		parts = parsed.Sub
	}
	for _, part := range parts {
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(part.Rune) > len(longest) {
			longest = string(part.Rune)
		}
	}
	return longest
}
