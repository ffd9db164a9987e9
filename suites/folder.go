package suites

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// location is where a suite file is, on the disk or in the program.
type location struct {
	fsys fs.FS
	// dir is the suite's folder in fsys, and shown the same as the user would name it.
	dir, shown string
	file       string
}

// folder reads the files of one suite, each once.
type folder struct {
	location
	values source.Values

	// files and documents are keyed by the path in fsys.
	files     map[string]*source.File
	documents map[string][]*source.Node
}

func newFolder(at location) *folder {
	return &folder{location: at, files: map[string]*source.File{}, documents: map[string][]*source.Node{}}
}

// workingFolder reads the files that a command line names.
func workingFolder() (*folder, error) {
	at, err := onDisk(suiteFile)
	return newFolder(at), err
}

// resolve turns a path as written in the suite into one in fsys.
func (f *folder) resolve(written string) string {
	if !path.IsAbs(written) {
		written = path.Join("/", f.dir, written)
	}
	return inside(written)
}

// inside is an absolute path as fs.FS spells it.
func inside(absolute string) string { return path.Clean("./" + strings.TrimPrefix(absolute, "/")) }

func (f *folder) read(name string) (*source.File, error) {
	if file := f.files[name]; file != nil {
		return file, nil
	}
	raw, err := readLimited(f.fsys, name)
	if err != nil {
		return nil, err
	}
	relative, err := filepath.Rel(f.dir, name)
	if err != nil {
		return nil, err
	}
	file, err := source.NewFile(relative, path.Join(f.shown, relative), raw)
	if err == nil {
		f.files[name] = file
	}
	return file, err
}

// mostBytes is about twenty times the largest CRD in use.
const mostBytes = 32 << 20

func readLimited(fsys fs.FS, name string) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	raw, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if _ = file.Close(); err == nil && len(raw) > mostBytes {
		err = &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("it is larger than %d MiB; split it", mostBytes>>20)}
	}
	return raw, err
}

func (f *folder) parse(name string) ([]*source.Node, error) {
	if documents, done := f.documents[name]; done {
		return documents, nil
	}
	file, err := f.read(name)
	if err != nil {
		return nil, err
	}
	documents, err := file.Parse(f.values)
	if err == nil {
		f.documents[name] = documents
	}
	return documents, err
}

// unreadable turns the file system's error into one at the place that names the file.
func (f *folder) unreadable(written *source.Node, name string, err error) error {
	var fault *fs.PathError
	if !errors.As(err, &fault) {
		return err
	}
	cure := "name a file that can be read; paths are relative to the file that gives them"
	if !errors.Is(err, fs.ErrNotExist) {
		return written.Errorf(cure, "cannot read %s: %v", written.Text(), fault.Err)
	}
	entries, _ := fs.ReadDir(f.fsys, path.Dir(name))
	var siblings []string
	for _, entry := range entries {
		siblings = append(siblings, entry.Name())
	}
	if nearest, near := source.Nearest(path.Base(name), siblings); near {
		cure = source.Choose(nearest, siblings)
	}
	return written.Errorf(cure, "there is no file %s", written.Text())
}

// named reads the file whose path n gives.
func (f *folder) named(n *source.Node) (*source.File, error) {
	name := f.resolve(n.Text())
	file, err := f.read(name)
	return file, f.unreadable(n, name, err)
}

// objects returns the object that n is, or those in the file that it names.
func (f *folder) objects(n *source.Node) ([]*source.Node, error) {
	if n.Shape == source.Map {
		return someObjects(n, []*source.Node{n})
	}
	if n.Text() == "" {
		return nil, n.Errorf("give the path of one file, or the object itself", "this names no object")
	}
	if _, label := f.selection(n); label != "" {
		return f.manifests([]*source.Node{n})
	}
	documents, err := f.yaml(n)
	if err != nil {
		return nil, err
	}
	return someObjects(n, documents)
}

// yaml parses the file whose path n gives.
func (f *folder) yaml(n *source.Node) ([]*source.Node, error) {
	name := f.resolve(n.Text())
	documents, err := f.parse(name)
	return documents, f.unreadable(n, name, err)
}

func someObjects(written *source.Node, documents []*source.Node) ([]*source.Node, error) {
	objects, err := source.Objects(documents)
	if err == nil && len(objects) == 0 {
		err = written.Errorf("put an object into it", "there is no object in %s", written.Compact())
	}
	return objects, err
}
