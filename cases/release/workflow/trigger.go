package workflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// The prefixes of refs.
const (
	Heads = "refs/heads/"
	Tags  = "refs/tags/"
)

// Events lists the events that start the workflow.
func (w *Workflow) Events() (events []string) {
	on := w.Root.Get("on")
	for _, n := range Words(on) {
		events = append(events, n.Text())
	}
	for _, f := range on.Entries() {
		events = append(events, f.Key.Text())
	}
	return events
}

// On reports whether the event is one that starts the workflow.
func (w *Workflow) On(event string) bool { return slices.Contains(w.Events(), event) }

// Filter returns the event's filter of that kind (branches, tags or paths), and whether it lists what to ignore.
func (w *Workflow) Filter(event, kind string) (patterns *source.Node, ignores bool) {
	if patterns = w.Root.Get("on", event, kind); patterns != nil {
		return patterns, false
	}
	return w.Root.Get("on", event, kind+"-ignore"), true
}

func (w *Workflow) passes(event, kind, name string) bool {
	patterns, ignores := w.Filter(event, kind)
	matched := false
	for _, n := range Words(patterns) {
		if pattern, negated := strings.CutPrefix(n.Text(), "!"); matches(pattern, name) {
			matched = !negated
		}
	}
	return matched != ignores
}

// AdmitsRef reports whether the event's filters let the ref through. For a pull request it is the base.
func (w *Workflow) AdmitsRef(event, ref string) bool {
	kind, other, name := "branches", "tags", strings.TrimPrefix(ref, Heads)
	if tag, isTag := strings.CutPrefix(ref, Tags); isTag {
		kind, other, name = other, kind, tag
	}
	own, _ := w.Filter(event, kind)
	others, _ := w.Filter(event, other)
	return (own != nil || others == nil) && w.passes(event, kind, name)
}

// AdmitsPaths reports whether a change to these files passes the event's path filter.
func (w *Workflow) AdmitsPaths(event string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return w.passes(event, "paths", path) })
}

var patternToken = regexp.MustCompile(`\\.|\*\*/?|\[[^\]]+\]|.`)

// matches is GitHub's filter pattern, in which ? and + repeat the character before them.
func matches(pattern, name string) bool {
	expression := patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "**/":
			return "(?:.*/)?"
		case token == "**":
			return "(?:.*)"
		case token == "*":
			return "(?:[^/]*)"
		case token == "?", token == "+", len(token) > 2 && token[0] == '[':
			return token
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	matched, _ := regexp.MatchString("^"+expression+"$", name) // a pattern that is none matches nothing
	return matched
}

// example is a name that the pattern matches, with filler for its last star.
func example(pattern, filler string) string {
	stars := len(starRun.FindAllString(pattern, -1))
	return patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token[0] == '*':
			if stars--; stars == 0 {
				return filler + strings.TrimLeft(token, "*")
			}
			return "1" + strings.TrimLeft(token, "*")
		case token == "?", token == "+":
			return ""
		case len(token) > 2 && token[0] == '[':
			return token[1:2]
		}
		return strings.TrimPrefix(token, `\`)
	})
}

var (
	starRun    = regexp.MustCompile(`\*+`)
	readsRef   = regexp.MustCompile(`(?i)github[._](base_)?ref(_name)?\b`)
	quotedName = regexp.MustCompile(`['"]([\w./-]+)\*?['"]|(refs/[\w./-]+)`)
)

// Refs returns a ref for each way in which the workflow's filters and conditions
// can tell refs apart, less those that do not start it.
func (w *Workflow) Refs(event, defaultBranch string) []string {
	names := []string{defaultBranch}
	files := []*Workflow{w}
	for _, job := range w.All() {
		if job.Calls != nil {
			files = append(files, job.Calls)
		}
	}
	for _, file := range files {
		file.Root.Walk(func(_ source.Path, n *source.Node) {
			if !readsRef.MatchString(n.Text()) {
				return
			}
			for _, match := range quotedName.FindAllStringSubmatch(n.Text(), -1) {
				name := strings.TrimPrefix(strings.TrimPrefix(match[1]+match[2], Heads), Tags)
				if name != "" && !strings.HasPrefix(name, "refs/") {
					names = append(names, name, name+"1")
				}
			}
		})
	}
	names = append(names, "another")
	var refs []string
	for _, kind := range [][2]string{{"branches", Heads}, {"tags", Tags}} {
		patterns, _ := w.Filter(event, kind[0])
		all := slices.Clone(names)
		for _, pattern := range Words(patterns) {
			for _, filler := range append([]string{"1"}, names...) {
				all = append(all, example(strings.TrimPrefix(pattern.Text(), "!"), filler))
			}
		}
		for _, name := range all {
			// Nobody names a tag after the default branch.
			if ref := kind[1] + name; ref != Tags+defaultBranch && w.AdmitsRef(event, ref) && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}
