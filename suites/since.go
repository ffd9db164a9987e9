package suites

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// narrow leaves out the suites and the mutants that nothing has touched since a git revision.
func (p *Plan) narrow(revision string) error {
	var touched []*suite
	for _, s := range p.suites {
		old, err := s.at(revision, p.setting())
		if err != nil {
			return err
		}
		if s.touches = s.changeFrom(old); s.touches == nil || !s.touches.nothing {
			touched = append(touched, s)
		}
	}
	// A run that judged nothing could not pass. So where nothing is touched, the cases alone are judged.
	if len(touched) > 0 {
		p.suites = touched
	}
	return nil
}

func git(dir string, args ...string) ([]byte, error) {
	said, err := exec.Command("git", append([]string{"-C", dir}, args...)...).Output()
	if failure := new(exec.ExitError); errors.As(err, &failure) {
		err = errors.New(strings.TrimSpace(string(failure.Stderr)))
	}
	return said, err
}

// at loads the suite as it was at a revision. It is nil if there was none, or none that loads.
func (s *suite) at(revision string, in setting) (*suite, error) {
	if s.fsys != disk {
		return s, nil
	}
	said, err := git("/"+s.dir, "rev-parse", "--show-toplevel", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("--since %s: %s: %w\n  name a commit, branch or tag of the suite's git repository; a shallow clone may have to fetch it first", revision, s.shown, err)
	}
	top, commit, _ := strings.Cut(strings.TrimSpace(string(said)), "\n")
	common := "/" + s.dir
	for name := range s.files {
		for !strings.HasPrefix("/"+name, strings.TrimSuffix(common, "/")+"/") {
			common = path.Dir(common)
		}
	}
	archive, _ := git(top, "--literal-pathspecs", "archive", "--format=zip", "-0", commit, "--", common) // it fails for a new folder
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	dir, _ := filepath.Rel(top, "/"+s.dir)
	var old *suite
	if err == nil {
		old, _ = load(location{fsys: files, dir: dir, shown: s.shown, file: s.file}, in)
	}
	return old, nil
}

// change is an edit that lies wholly inside some rules.
type change struct {
	// nothing means that there is no edit at all.
	nothing bool
	// rules holds the paths of the edited and the new rules, by their policy.
	rules map[*source.Node][]source.Path
}

// changeFrom is nil if the edit may bear on any mutant.
func (s *suite) changeFrom(old *suite) *change {
	if old == nil || len(old.policies) != len(s.policies) {
		return nil
	}
	inputs := func(of *suite) (texts []string) {
		for name, file := range of.files {
			if !slices.Contains(of.policyFiles, name) {
				texts = append(texts, file.Name+"\n"+file.Text())
			}
		}
		return slices.Sorted(slices.Values(texts))
	}
	if !slices.Equal(inputs(s), inputs(old)) || !slices.EqualFunc(s.setup, old.setup, (*source.Node).Equal) || !slices.EqualFunc(s.sent, old.sent, (*source.Node).Equal) {
		return nil
	}
	c := &change{nothing: true, rules: map[*source.Node][]source.Path{}}
	for i, policy := range s.policies {
		if policy.Equal(old.policies[i]) {
			continue
		}
		rules, frame := s.split(policy)
		oldRules, oldFrame := old.split(old.policies[i])
		if c.nothing = false; !frame.Equal(oldFrame) || len(rules) < len(oldRules) {
			return nil
		}
		c.rules[policy] = slices.DeleteFunc(rules, func(at source.Path) bool {
			return slices.ContainsFunc(oldRules, func(was source.Path) bool {
				return at.Names() == was.Names() && policy.At(at).Equal(old.policies[i].At(was))
			})
		})
	}
	return c
}

// split returns the paths of a policy's rules, and the policy without them.
func (s *suite) split(policy *source.Node) (rules []source.Path, frame *source.Node) {
	for _, p := range s.parts {
		for _, m := range p.rules {
			// Only what is an item of a list stands apart from the rest, and only in a Kubernetes object.
			if m.Policy == policy && len(m.Path) > 0 && m.Path[len(m.Path)-1].Name() == "" && policy.Ref().Kind != "" {
				rules = append(rules, m.Path)
			}
		}
	}
	return rules, policy.Without(slices.SortedFunc(slices.Values(rules), func(a, b source.Path) int { return b.Compare(a) })...)
}

// reaches reports whether the change may alter a mutant's fate. Editing one
// rule can take the teeth of another, so every rule is removed all the same.
func (c *change) reaches(m mutants.Mutant) bool {
	if c == nil || c.nothing {
		return c == nil
	}
	return m.Operator.Level == proof.Rule || slices.ContainsFunc(c.rules[m.Policy], func(rule source.Path) bool {
		return len(m.Path) >= len(rule) && slices.Equal(m.Path[:len(rule)], rule)
	})
}
