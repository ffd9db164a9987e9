package suites

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/proof-of-teeth/teeth/internal/source"
)

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// kustomize builds a kustomization, and traces each field back to where it was written.
func (f *folder) kustomize(name string, entry *source.Node) ([]*source.Node, error) {
	own, err := f.parse(name)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	view := &kustomizeView{FileSystem: filesys.MakeFsInMemory(), folder: f}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(view, "/"+path.Dir(name))
	if view.fault != nil {
		return nil, view.fault
	}
	if err != nil {
		// kustomize only wraps what the parser said, and that has the line.
		if view.syntax != nil {
			return nil, view.syntax
		}
		return nil, own[0].Errorf("see that `kustomize build` accepts it", "kustomize cannot build %s: %v", entry.Text(), err)
	}
	var objects []*source.Node
	for _, resource := range built.Resources() {
		text, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		object, err := source.FromJSON(text)
		if err != nil {
			return nil, err
		}
		objects = append(objects, source.Graft(object, view.read, own[0]))
	}
	return objects, nil
}

// kustomizeView shows kustomize the suite's files, with values filled in, and notes what it reads.
type kustomizeView struct {
	filesys.FileSystem // for the methods that a build never calls
	folder             *folder

	read []*source.Node
	// fault is sure to be one; syntax is one only if the file was meant to be YAML.
	fault, syntax error
}

func (v *kustomizeView) stat(name string) (fs.FileInfo, error) {
	return fs.Stat(v.folder.fsys, inside(name))
}

func (v *kustomizeView) Exists(name string) bool {
	_, err := v.stat(name)
	return err == nil
}

func (v *kustomizeView) IsDir(name string) bool {
	info, err := v.stat(name)
	return err == nil && info.IsDir()
}

func (v *kustomizeView) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if v.IsDir(name) {
		return filesys.ConfirmedDir(path.Clean(name)), "", nil
	}
	_, err := v.stat(name)
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), err
}

func (v *kustomizeView) ReadFile(name string) ([]byte, error) {
	file, err := v.folder.read(inside(name))
	if err != nil {
		return nil, err
	}
	if isKustomization(name) || isManifest(name) {
		documents, err := v.folder.parse(inside(name))
		if err != nil {
			v.syntax = err
		}
		v.read = append(v.read, documents...)
		if isKustomization(name) && len(documents) > 0 && v.fault == nil {
			v.fault = v.checkPaths(path.Dir(name), documents[0])
		}
	}
	return []byte(v.folder.values.Fill(file.Text())), v.fault
}

// checkPaths finds a missing file while its line is known, and keeps kustomize from fetching a URL.
func (v *kustomizeView) checkPaths(dir string, kustomization *source.Node) (fault error) {
	lists := []string{"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators", "patchesStrategicMerge"}
	kustomization.Walk(func(at source.Path, n *source.Node) {
		text := n.Text()
		switch {
		case fault != nil, text == "", strings.Contains(text, "\n"):
			return
		case len(at) == 4 && (at[2].Name() == "files" || at[2].Name() == "envs"):
			text = text[strings.Index(text, "=")+1:]
		case len(at) == 2 && slices.Contains(lists, at[0].Name()), len(at) <= 3 && at[len(at)-1].Name() == "path":
		default:
			return
		}
		if strings.Contains(text, "://") || strings.HasPrefix(text, "github.com/") || strings.HasPrefix(text, "git@") {
			fault = n.Errorf("save a copy beside the suite, as `kustomize localize` does", "%s is remote, and teeth fetches nothing for a suite", text)
		} else if _, err := v.stat(path.Join(dir, text)); err != nil {
			fault = v.folder.unreadable(n, inside(path.Join(dir, text)), err)
		}
	})
	return fault
}
