package attest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/proof-of-teeth/teeth/reports"
)

// Verification is what was compared, and what did not hold.
type Verification struct {
	Evidence *reports.Evidence
	Files    int
	// Signed means that a key was given, and has signed just this evidence.
	Signed bool
	Faults []string
}

// Verify holds the evidence in a folder or a file against itself, the files that it
// names, its statement and, if a key is given, its signature. An error is in what was asked.
func Verify(ctx context.Context, name, keyFile string, builtIn fs.FS) (*Verification, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, reports.EvidenceFile)
	}
	e, err := reports.Read(name)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	v := &Verification{Evidence: e}
	v.checkResults(name)
	v.checkFiles(builtIn)
	digest := fmt.Sprintf("%x", sha256.Sum256(text))
	if said, err := os.ReadFile(filepath.Join(filepath.Dir(name), StatementFile)); err == nil && !states(said, digest, e) {
		v.fault("%s is about other evidence than this", StatementFile)
	}
	if keyFile == "" {
		return v, nil
	}
	key, err := loadKey(keyFile, false)
	if err != nil {
		return nil, err
	}
	said, err := os.ReadFile(filepath.Join(filepath.Dir(name), EnvelopeFile))
	if err == nil {
		said, err = open(ctx, said, key)
	}
	if v.Signed = err == nil && states(said, digest, e); err != nil {
		v.fault("%s has no signature of this key: %v", EnvelopeFile, err)
	} else if !v.Signed {
		v.fault("the key has signed other evidence than this")
	}
	return v, nil
}

func (v *Verification) fault(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(v.Faults, text) {
		v.Faults = append(v.Faults, text)
	}
}

func states(text []byte, digest string, e *reports.Evidence) bool {
	var s statement
	return json.Unmarshal(text, &s) == nil && (s.Predicate.Result == failed) == (e.Result != reports.Pass) &&
		slices.ContainsFunc(s.Predicate.Configuration, func(r resource) bool { return r.Digest["sha256"] == digest })
}

// checkResults draws the results again from a second copy.
func (v *Verification) checkResults(name string) {
	again, err := reports.Read(name)
	if err != nil {
		v.fault("%v", err)
		return
	}
	if again.Conclude(); again.Result != v.Evidence.Result && (!again.Stopped() || v.Evidence.Result != reports.Incomplete) {
		v.fault("the result is given as %s, but its cases and mutants make it %s", v.Evidence.Result, again.Result)
	}
	for i, s := range again.Suites {
		given := v.Evidence.Suites[i]
		if s.Result != given.Result || !slices.EqualFunc(s.Rules, given.Rules, func(a, b reports.Rule) bool { return a.Status == b.Status }) {
			v.fault("what is said of %s and its rules does not follow from its cases and mutants", s.Title())
		}
	}
}

func (v *Verification) checkFiles(builtIn fs.FS) {
	seen := map[string]bool{}
	for i := range v.Evidence.Suites {
		s := &v.Evidence.Suites[i]
		for _, in := range s.Inputs {
			name, read := s.Locate(in.File), os.ReadFile
			if s.BuiltIn && !in.Given {
				read = func(name string) ([]byte, error) { return fs.ReadFile(builtIn, name) }
			}
			if in.Copied || seen[name+in.Digest] {
				continue
			}
			seen[name+in.Digest], v.Files = true, v.Files+1
			if text, err := read(name); err != nil {
				v.fault("%s cannot be read; verify from the folder in which the run started", name)
			} else if in.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(text)) {
				v.fault("%s has changed since the run", name)
			}
		}
	}
}
