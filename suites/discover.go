package suites

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/fixtures"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const suiteFile = "teeth.yaml"

var disk = os.DirFS("/")

func isSuiteFile(name string) bool {
	base := "." + path.Base(name)
	return strings.HasSuffix(base, ".teeth.yaml") || strings.HasSuffix(base, ".teeth.yml")
}

// BuiltIn returns the names of the suites that come with teeth.
func BuiltIn() []string {
	files, _ := fs.Glob(fixtures.FS, "*/"+suiteFile) // the pattern is sound
	var names []string
	for _, file := range files {
		names = append(names, path.Dir(file))
	}
	return names
}

// discover finds the suites that the targets stand for, each once.
func discover(targets []string) ([]location, error) {
	if len(targets) == 0 {
		targets = []string{"."}
	}
	var all []location
	for _, target := range targets {
		found, err := locate(target)
		if err != nil {
			return nil, err
		}
		for _, at := range found {
			if !slices.ContainsFunc(all, func(other location) bool {
				return other.fsys == at.fsys && other.dir == at.dir && other.file == at.file
			}) {
				all = append(all, at)
			}
		}
	}
	return all, nil
}

func locate(target string) ([]location, error) {
	info, err := os.Stat(target)
	var found []location
	switch {
	case err == nil && info.IsDir():
		if found, err = searchSuites(target); err != nil {
			return nil, err
		}
	case err == nil:
		at, err := onDisk(target)
		return []location{at}, err
	}
	switch builtIn := slices.Contains(BuiltIn(), target); {
	case builtIn && len(found) > 0:
		return nil, &source.Error{File: target, Problem: "this is both a built-in suite and a folder with suites",
			Cure: "write ./" + target + " for the folder, or run the built-in suite from elsewhere"}
	case builtIn:
		return []location{{fsys: fixtures.FS, dir: target, shown: target, file: suiteFile}}, nil
	case errors.Is(err, fs.ErrNotExist):
		cure := "correct the path; `teeth list` shows the built-in suites"
		if _, near := source.Nearest(target, BuiltIn()); near {
			cure = source.Choose(target, BuiltIn())
		}
		return nil, &source.Error{File: target, Problem: "there is no such file, folder or built-in suite", Cure: cure}
	case err == nil && len(found) == 0:
		return nil, &source.Error{File: target, Problem: "there is no suite in this folder or below it",
			Cure: "write a teeth.yaml or a NAME.teeth.yaml, or name a built-in suite from `teeth list`"}
	}
	return found, err
}

func searchSuites(root string) (found []location, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		// Kubernetes keeps the real files of a mounted volume in folders that start with two dots.
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), "..")):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "._") || !isSuiteFile(name) && importerOf(os.DirFS(root), name) == nil:
			return nil
		}
		at, err := onDisk(filepath.Join(root, name))
		found = append(found, at)
		return err
	})
	return found, err
}

func onDisk(file string) (location, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return location{fsys: disk, dir: inside(dir), shown: filepath.Dir(file), file: filepath.Base(file)}, err
}
