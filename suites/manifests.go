package suites

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/helm"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// manifests returns the objects that the entries of `policies` or `setup` stand for.
func (f *folder) manifests(entries []*source.Node) ([]*source.Node, error) {
	var all []*source.Node
	taken := map[string][]*source.Node{}
	for _, entry := range entries {
		if entry.Shape == source.Map {
			read := f.objects
			if isChart(entry) {
				read = f.chart
			} else if entry.Get("crd") != nil && entry.Get("kind") == nil {
				read = pinnedCRD
			}
			objects, err := read(entry)
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
			continue
		}
		if whole, label := f.selection(entry); label != "" {
			objects, err := f.manifests([]*source.Node{whole})
			if err == nil {
				objects, err = selected(objects, label, entry)
			}
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
			continue
		}
		names, err := f.expand(entry)
		if err != nil {
			return nil, err
		}
		found := 0
		for _, name := range names {
			if _, repeated := taken[name]; !repeated {
				if taken[name], err = f.manifest(name, entry); err != nil {
					return nil, f.unreadable(entry, name, err)
				}
				all = append(all, taken[name]...)
			}
			found += len(taken[name])
		}
		if found == 0 {
			return nil, entry.Errorf("correct the path, or remove it; folders are searched for .yaml, .yml and .json files",
				"%s matches no object", entry.Text())
		}
	}
	return all, nil
}

func pinnedCRD(entry *source.Node) ([]*source.Node, error) {
	r := source.Read(entry, "a pinned CRD", "crd")
	name := source.Choice(r, "crd", components.DefinitionNames()...)
	return []*source.Node{components.StandFor(name).PlacedAt(entry)}, r.Err()
}

// selection splits PATH#Kind/name. The label is empty for a path alone.
func (f *folder) selection(entry *source.Node) (whole *source.Node, label string) {
	i := strings.LastIndexByte(entry.Text(), '#')
	if i < 0 || !strings.Contains(entry.Text()[i:], "/") {
		return entry, ""
	}
	if _, err := fs.Stat(f.fsys, f.resolve(entry.Text())); err == nil {
		return entry, ""
	}
	return source.FromValue(entry.Text()[:i]).PlacedAt(entry), entry.Text()[i+1:]
}

func selected(objects []*source.Node, label string, entry *source.Node) (found []*source.Node, _ error) {
	var known []string
	for _, object := range objects {
		if known = append(known, object.Label()); object.Ref().Named(label) {
			found = append(found, object)
		}
	}
	switch len(found) {
	case 0:
		return nil, entry.Errorf(source.Choose(label, known), "there is no %s there", label)
	case 1:
		return found, nil
	}
	return nil, entry.Errorf("write it as Kind/namespace/name", "%s fits the objects at both %s and %s", label, found[0].Position(), found[1].Position())
}

// manifest reads one file, or builds one kustomization or chart.
func (f *folder) manifest(name string, entry *source.Node) ([]*source.Node, error) {
	if isKustomization(name) {
		return f.kustomize(name, entry)
	}
	if path.Base(name) == chartFile {
		return f.render(path.Dir(name), helm.Release{At: entry})
	}
	documents, err := f.parse(name)
	var all []*source.Node
	for _, document := range documents {
		objects := []*source.Node{document}
		if !slices.ContainsFunc(kinds, func(k *cases.Kind) bool { return k.Reads != nil && k.Reads(document) }) {
			if objects, err = source.Objects(objects); err != nil {
				return nil, err
			}
		}
		all = append(all, objects...)
	}
	return all, err
}

// expand lists the files that a file, a folder or a glob stands for.
func (f *folder) expand(entry *source.Node) ([]string, error) {
	if entry.Text() == "" {
		return nil, entry.Errorf("give a file, a folder, a glob or an object", "this names nothing")
	}
	name := f.resolve(entry.Text())
	info, err := fs.Stat(f.fsys, name)
	switch {
	case err == nil && !info.IsDir():
		return []string{name}, nil
	case err == nil:
		names, err := f.search(name, nil)
		return names, f.unreadable(entry, name, err)
	case !strings.ContainsAny(entry.Text(), "*?[{"):
		return nil, f.unreadable(entry, name, err)
	}
	// Only what the author wrote is a pattern; the suite's own folder may have brackets in its name.
	base, pattern := doublestar.SplitPattern(entry.Text())
	base = f.resolve(base)
	under, err := fs.Sub(f.fsys, base)
	if err != nil {
		return nil, err
	}
	matches, err := doublestar.Glob(under, pattern, doublestar.WithNoFollow())
	if err != nil {
		return nil, entry.Errorf("close each bracket and brace", "%s is not a glob: %v", entry.Text(), err)
	}
	slices.Sort(matches)
	var names []string
	for _, match := range matches {
		found, err := f.search(path.Join(base, match), nil)
		if err != nil {
			return nil, f.unreadable(entry, name, err)
		}
		names = append(names, found...)
	}
	return names, nil
}

// search finds the manifests at name. A folder with a kustomization or a chart stands for that alone.
func (f *folder) search(name string, above []fs.FileInfo) ([]string, error) {
	info, err := fs.Stat(f.fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && (isKustomization(name) || isManifest(name) && importerOf(f.fsys, name) == nil):
		return []string{name}, nil
	case !info.IsDir(), slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return nil, nil
	}
	entries, err := fs.ReadDir(f.fsys, name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isKustomization(e.Name()) }); i >= 0 {
		return []string{path.Join(name, entries[i].Name())}, nil
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == chartFile }) {
		return []string{path.Join(name, chartFile)}, nil
	}
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		found, err := f.search(path.Join(name, entry.Name()), append(above, info))
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	return names, nil
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) &&
		!isSuiteFile(name) && path.Base(name) != reports.EvidenceFile
}

// checkNames refuses objects that have no name or share one, since the later would replace the earlier unseen.
func checkNames(objects []*source.Node) error {
	seen := map[source.Ref]*source.Node{}
	for _, object := range objects {
		ref := object.Ref()
		switch first := seen[ref.Placed()]; {
		case ref.Kind == "": // a policy that is no Kubernetes object
		case ref.Name == "":
			return object.Errorf("add `metadata.name`", "this %s has no name", ref.Kind)
		case first == object:
			return object.Errorf("keep it under one of the two", "%s is both among the `policies` and in `setup`", ref)
		case first != nil:
			return object.Errorf("rename one, or list only one of the files", "%s is defined twice, first at %s", ref, first.Position())
		}
		seen[ref.Placed()] = object
	}
	return nil
}
