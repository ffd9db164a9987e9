package shell

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// operands find what a value may be compared with: either side of an operator, quoted text, and the patterns of case and grep.
	operands = []*regexp.Regexp{
		regexp.MustCompile(`(?:==?|!=|=~|-eq|-ne|-gt|-ge|-lt|-le)\s+("[^"]*"|'[^']*'|\S+)`),
		regexp.MustCompile(`("[^"]*"|'[^']*'|\S+)\s+(?:==?|!=|-eq|-ne|-gt|-ge|-lt|-le)\s`),
		regexp.MustCompile(`=\s*("[\w./-]+")|\(("[\w./-]+")`),
		regexp.MustCompile(`(?m)(?:^|;;|\sin)\s*\(?([^()\n;]+)\)`),
		regexp.MustCompile(`grep\s+(?:-\S+\s+)*("[^"]*"|'[^']*'|\S+)`),
	}
	literal  = regexp.MustCompile(`\$\{?\w+|[\w./@:-]+(?:\[bot\])?`)
	phrase   = regexp.MustCompile(`"([^"$]+)"|'([^']+)'`)
	testLine = regexp.MustCompile(`\[ |\btest `)
	// patterned finds the tests that a value can pass without being one of their words.
	patterned = regexp.MustCompile(`=~|\bgrep\b|\b(test|match|length)\b *[(>]|\$\{#|\$\{\w+[#%/:]\d*[^-]|\[\w-\w`)
)

// Candidates lists the texts that the script may tell apart in the value that
// it calls mention: what the tests that name it compare with, or else what any
// does. The list is complete if every other text is treated alike.
func (s *Script) Candidates(mention string) (candidates []string, complete bool) {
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
	add := func(words ...string) {
		for _, word := range words {
			if !strings.HasPrefix(word, "$") && !strings.Contains(word, Placeholder) && !slices.Contains(candidates, word) {
				candidates = append(candidates, word)
			}
		}
	}
	text := strings.Join(scope, "")
	if add(""); scope == nil {
		text = s.Logic
		add("true", "false", "0", "1")
	}
	if strings.Contains(text, " -g") || strings.Contains(text, " -l") {
		add("0", "999999")
	}
	for _, pattern := range operands {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			operand := strings.Join(match[1:], "")
			add(literal.FindAllString(operand, -1)...)
			for _, quoted := range phrase.FindAllStringSubmatch(operand, -1) {
				add(quoted[1] + quoted[2])
			}
		}
	}
	return candidates, !patterned.MatchString(text)
}

var outputRead = regexp.MustCompile(`outputs(": |\.?\[?\\?"[\w-]+|\.[\w-]+)?`)

// ReadsOutput reports whether the script may look at the output of that name in the JSON of `needs`.
func (s *Script) ReadsOutput(name string) bool {
	return slices.ContainsFunc(outputRead.FindAllStringSubmatch(s.Logic, -1), func(match []string) bool {
		read := strings.TrimLeft(match[1], `.[\"`)
		return read != ": " && (read == "" || name == "" || strings.EqualFold(read, name))
	})
}

// Placeholder starts each word that stands for a text that is not known.
const Placeholder = "teeth_unknown_"
