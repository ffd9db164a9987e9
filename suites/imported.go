package suites

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

var importedKeys = []string{"tool", "from", "digest"}

// origin is the other tool's test that a suite says again.
type origin struct {
	tool string
	// file is the test's path in the suite's file system, and digest what it held.
	file, digest string
}

func (s *suite) readOrigin(r source.Reader) {
	if !r.Has("imported") {
		return
	}
	from := r.Enter(r.Node.Get("imported"), "`imported`", importedKeys...)
	from.Require("tool", "gator verify")
	from.Require("from", "suite.yaml")
	s.origin = &origin{tool: from.Text("tool"), file: s.resolve(from.Text("from")), digest: from.Text("digest")}
}

// withoutTwins leaves out the tests that have been imported, since their suites stand for them.
func withoutTwins(all []*suite) (kept []*suite, err error) {
	for _, s := range all {
		if !s.translated {
			kept = append(kept, s)
			continue
		}
		twin := func(other *suite) bool {
			return !other.translated && other.origin != nil && other.origin.file == s.origin.file
		}
		if !slices.ContainsFunc(all, twin) {
			kept = append(kept, s)
		}
		for _, other := range all {
			// Cases that were added to the test since would never be run.
			if twin(other) && other.origin.digest != s.origin.digest {
				return nil, other.root.Field("imported").Key.Errorf(
					fmt.Sprintf("delete one of the two files, or make the same change here and write `digest: %s`", s.origin.digest),
					"%s has changed since this suite was imported from it", path.Join(s.shown, s.file))
			}
		}
	}
	return kept, nil
}

// tellApart gives imported suites that share a name, which other tools allow, the folders in which they differ.
func tellApart(all []*suite) {
	byName := map[string][]*suite{}
	for _, s := range all {
		byName[s.name] = append(byName[s.name], s)
	}
	for _, namesakes := range byName {
		for _, s := range namesakes {
			if s.origin == nil || len(namesakes) == 1 {
				continue
			}
			steps, differing := strings.Split(s.origin.file, "/"), map[int]bool{}
			for _, other := range namesakes {
				theirs := strings.Split(path.Join(other.dir, other.file), "/")
				if other.origin != nil {
					theirs = strings.Split(other.origin.file, "/")
				}
				i := 0
				for i < min(len(steps), len(theirs)) && steps[i] == theirs[i] {
					i++
				}
				differing[i] = true
			}
			for i, step := range slices.Backward(steps) {
				if differing[i] {
					s.name = step + "/" + s.name
				}
			}
		}
	}
}

// review marks the cases that no real server can judge, and says what the failure of an imported case means.
func (p *prover) review() {
	for i := range p.entry.Cases {
		switch c := &p.entry.Cases[i]; {
		case p.skips[c.Name] != "":
			c.Status, c.Detail = proof.Skipped, p.skips[c.Name]
			p.setAside[c.Name] = true
		case c.Status == proof.Skipped && c.Observed != "", c.Status == proof.CaseError && c.Observed == proof.Invalid && p.origin != nil:
			c.Status, p.setAside[c.Name] = proof.Skipped, true
		case p.origin == nil || c.Status != proof.Failed:
		case c.Observed == proof.Invalid:
			_, why, _ := strings.Cut(c.Detail, string(proof.Invalid)+": ")
			c.Status, c.Detail = proof.Skipped, "the API server refuses this object as invalid, so no policy judges it: "+why
			p.setAside[c.Name] = true
		default:
			c.Causes = append(c.Causes, reports.Note{Text: fmt.Sprintf(
				"a real cluster does not do what this test says; if `%s` passes it, that is a false pass", p.origin.tool)})
		}
	}
	for _, part := range p.parts {
		p.skipped[part] = p.skipped[part] || len(p.setAside) == len(p.cases)
	}
}
