package source

import (
	"regexp"
	"strings"
)

// origin is the line of the author's from which a rendered line came.
type origin struct {
	file *File
	line int
}

// place is where a line of the file was written.
func (f *File) place(line int) (*File, int) {
	if line < 1 || len(f.origins) == 0 {
		return f, line
	}
	o := f.origins[min(line, len(f.origins))-1]
	return o.file, o.line
}

// Rendered is the text that a Go template gave, as a file whose positions are
// those of the template, or of the other files where it took lines from them.
func Rendered(text string, template *File, others []*File) *File {
	f := &File{Name: template.Name + " (as rendered)", Shown: template.Shown, text: strings.ReplaceAll(text, "\r\n", "\n")}
	t := newTracer(append([]*File{template}, others...))
	lines := trimmedLines(f.text)
	// after is the template's line that follows the last one seen: where a line that is written nowhere was made.
	after := 0
	for i := 0; i < len(lines); {
		best, length := t.longestRun(lines[i:], after)
		if length == 0 {
			f.origins, i = append(f.origins, origin{template, min(after+1, len(t.lines[template]))}), i+1
			continue
		}
		for j := range length {
			f.origins = append(f.origins, origin{best.file, best.line + j + 1})
		}
		if i += length; best.file == template {
			after = best.line + length
		}
	}
	return f
}

// tracer finds rendered lines in the files that they may have come from. Its lines count from 0.
type tracer struct {
	template *File
	lines    map[*File][]string
	literal  map[string][]origin
	// patterns holds, for each of the template's lines that mix text and actions, what it may give.
	patterns []*regexp.Regexp
}

var action = regexp.MustCompile(`\s*\{\{.*?\}\}\s*`)

func newTracer(files []*File) tracer {
	t := tracer{template: files[0], lines: map[*File][]string{}, literal: map[string][]origin{}}
	for _, file := range files {
		if t.lines[file] != nil {
			continue
		}
		t.lines[file] = trimmedLines(file.text)
		for i, line := range t.lines[file] {
			t.literal[line] = append(t.literal[line], origin{file, i})
		}
	}
	t.patterns = make([]*regexp.Regexp, len(t.lines[t.template]))
	for i, line := range t.lines[t.template] {
		if parts := action.Split(line, -1); len(parts) > 1 && strings.Join(parts, "") != "" {
			for j := range parts {
				parts[j] = regexp.QuoteMeta(parts[j])
			}
			t.patterns[i], _ = regexp.Compile("^" + strings.Join(parts, ".*") + "$") // it fails only for text that is not UTF-8
		}
	}
	return t
}

func trimmedLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

func (t tracer) gives(from origin, line string) bool {
	if from.line >= len(t.lines[from.file]) {
		return false
	}
	return t.lines[from.file][from.line] == line || from.file == t.template && t.patterns[from.line] != nil && t.patterns[from.line].MatchString(line)
}

// longestRun finds the place that gives most of the first lines. Of equals it takes the template's next.
func (t tracer) longestRun(lines []string, after int) (best origin, longest int) {
	if lines[0] == "" {
		return best, 0
	}
	var candidates []origin
	for i := range t.patterns {
		if at := (origin{t.template, (after + i) % len(t.patterns)}); t.gives(at, lines[0]) {
			candidates = append(candidates, at)
		}
	}
	for _, at := range append(candidates, t.literal[lines[0]]...) {
		length := 0
		for length < len(lines) && t.gives(origin{at.file, at.line + length}, lines[length]) {
			length++
		}
		if length > longest {
			best, longest = at, length
		}
	}
	return best, longest
}
