package suites

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Imported is a suite file that Import has written.
type Imported struct {
	// File and From, the test that it says again, are paths as the user would name them.
	File, From string
	// Cases counts them all, and Skipped those that no real server can be asked.
	Cases, Skipped int
}

// Import writes a suite beside each test of another tool that is found in the
// targets and has none yet. It writes all of them or none, and overwrites nothing.
func Import(targets []string) ([]Imported, error) {
	plan, err := Load(Options{Targets: targets})
	if err != nil {
		return nil, err
	}
	due := slices.DeleteFunc(plan.suites, func(s *suite) bool { return !s.translated })
	if len(due) == 0 {
		var names []string
		for _, tool := range tools {
			names = append(names, tool.Tool)
		}
		return nil, fmt.Errorf("there is no test here that has not been imported\n  name a file or a folder with tests for %s", strings.Join(names, ", "))
	}
	var written []Imported
	for _, s := range due {
		shared := slices.ContainsFunc(due, func(other *suite) bool { return other != s && other.dir == s.dir })
		file, err := s.save(shared)
		if err != nil {
			for _, undone := range written {
				err = errors.Join(err, os.Remove(undone.File))
			}
			return nil, err
		}
		written = append(written, Imported{File: file, From: path.Join(s.shown, s.file), Cases: len(s.cases), Skipped: len(s.skips)})
	}
	return written, nil
}

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// save writes the suite as teeth.yaml, or under its name if it shares its folder with another.
func (s *suite) save(shared bool) (string, error) {
	// A test that is named alone is loaded without its neighbours.
	neighbours, _ := os.ReadDir(s.shown)
	for _, entry := range neighbours {
		name := path.Join(s.dir, entry.Name())
		if !isSuiteFile(name) {
			continue
		}
		documents, _ := newFolder(s.location).parse(name)
		if len(documents) > 0 && documents[0].Get("imported", "from").Text() == s.file && documents[0].Get("name").Equal(s.root.Get("name")) {
			return "", &source.Error{File: path.Join(s.shown, entry.Name()), Problem: s.file + " has been imported already", Cure: "delete this file to import it anew"}
		}
		shared = shared || entry.Name() == suiteFile
	}
	name := path.Join(s.shown, suiteFile)
	if shared {
		name = path.Join(s.shown, strings.Trim(notInFileName.ReplaceAllString(s.root.Get("name").Text(), "-"), "-.")+"."+suiteFile)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return "", &source.Error{File: name, Problem: "there is a file here already, and teeth overwrites none", Cure: "move it away, or rename the test"}
	}
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(s.root.YAML())
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(name))
	}
	return name, nil
}
