package helm

import (
	"io/fs"
	"os"
	"path/filepath"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// ReadFolder takes the chart from a component's folder, all of which is text.
func (r *Release) ReadFolder(dir string) error {
	r.Files = map[string]*source.File{}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			r.Chart = append(r.Chart, &archive.BufferedFile{Name: name, Data: data})
			r.Files[name], err = source.NewFile(name, filepath.Join(dir, name), data)
		}
		return err
	})
}
