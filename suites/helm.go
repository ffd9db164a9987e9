package suites

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/proof-of-teeth/teeth/clusters/helm"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const chartFile = "Chart.yaml"

var chartKeys = []string{"chart", "values", "release", "namespace"}

func isChart(entry *source.Node) bool { return entry.Get("chart") != nil && entry.Get("kind") == nil }

// chart renders the chart that an entry of `policies` or `setup` names, with its values.
func (f *folder) chart(entry *source.Node) ([]*source.Node, error) {
	r := source.Read(entry, "a chart", chartKeys...)
	release := helm.Release{Name: r.Text("release"), Namespace: r.Text("namespace"), At: entry}
	layers := []*source.Node{entry.Get("values")}
	if layers[0].IsNull() || layers[0].Shape == source.List {
		layers = r.List("values")
	}
	for _, layer := range layers {
		documents := []*source.Node{layer}
		if layer.Text() != "" {
			var err error
			documents, err = f.yaml(layer)
			r.Fail(err)
		}
		for _, document := range documents {
			if document.Shape != source.Map {
				r.Fail(document.Errorf("give a file of values, or the values as `key: value` lines", "values must be a map, not %s", document.Shape))
			}
		}
		release.Values = append(release.Values, documents...)
	}
	if written := r.Text("chart"); strings.Contains(written, "://") {
		r.Fail(r.Key("chart").Errorf("save a copy beside the suite, as `helm pull` does", "%s is remote, and teeth fetches nothing for a suite", written))
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	name := f.resolve(r.Text("chart"))
	objects, err := f.render(name, release)
	return objects, f.unreadable(entry.Get("chart"), name, err)
}

// render takes a chart's folder or its archive.
func (f *folder) render(name string, release helm.Release) ([]*source.Node, error) {
	info, err := fs.Stat(f.fsys, name)
	if err != nil {
		return nil, err
	}
	release.Files = map[string]*source.File{}
	if info.IsDir() {
		err = f.readChart(name, &release)
	} else {
		err = f.unpackChart(name, &release)
	}
	if err != nil {
		return nil, err
	}
	return release.Render()
}

func (f *folder) readChart(dir string, release *helm.Release) error {
	rules := ignore.Empty()
	if file, err := f.read(path.Join(dir, ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(strings.NewReader(file.Text())); err != nil {
			return &source.Error{File: file.Shown, Problem: err.Error(), Cure: "see that `helm template` accepts it"}
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	rules.AddDefaults()
	chart, err := fs.Sub(f.fsys, dir)
	if err != nil {
		return err
	}
	return fs.WalkDir(chart, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := fs.Stat(chart, name)
		if err != nil {
			return err
		}
		// A chart's own suites and reports are no part of it, and the report changes with every run.
		unwanted := name != "." && (rules.Ignore(name, info) || isSuiteFile(name) || slices.Contains([]string{".git", "teeth-report"}, info.Name()))
		switch {
		case unwanted && info.IsDir():
			return fs.SkipDir
		case unwanted || !info.Mode().IsRegular():
			return nil
		}
		file, err := f.read(path.Join(dir, name))
		if err != nil {
			return err
		}
		data := []byte(file.Text())
		if path.Ext(name) == ".tgz" {
			data, err = fs.ReadFile(chart, name)
		} else {
			release.Files[name] = file
		}
		release.Chart = append(release.Chart, &archive.BufferedFile{Name: name, Data: data})
		return err
	})
}

func (f *folder) unpackChart(name string, release *helm.Release) error {
	packed, err := f.read(name)
	if err != nil {
		return err
	}
	raw, err := fs.ReadFile(f.fsys, name)
	if err != nil {
		return err
	}
	if release.Chart, err = archive.LoadArchiveFiles(bytes.NewReader(raw)); err != nil {
		return release.At.Errorf("name the chart's folder, or the archive that `helm package` makes", "%s is no chart: %v", packed.Name, err)
	}
	for _, part := range release.Chart {
		file, fault := source.NewFile(path.Join(packed.Name, part.Name), path.Join(packed.Shown, part.Name), part.Data)
		release.Files[part.Name], err = file, cmp.Or(err, fault)
	}
	return err
}
