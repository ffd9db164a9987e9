package release

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/release/settings"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// library finds a suite's workflows, whether it lists them or they are only called.
type library struct {
	suite  *cases.Suite
	loader workflow.Loader
	// unlisted maps a path to the workflow there, or to nil if there is no such file.
	unlisted map[string]*source.Node
}

// repository is one variant of the policies, read.
type repository struct {
	workflows []*workflow.Workflow
	settings  *settings.Settings
}

func (l *library) read(policies []*source.Node) (*repository, error) {
	files := l.name(policies)
	r := &repository{}
	for _, file := range files {
		w, err := l.loader.Load(file, func(caller workflow.File, uses *source.Node) (workflow.File, error) {
			return l.find(files, caller, uses)
		})
		if err != nil {
			return nil, err
		}
		r.workflows = append(r.workflows, w)
	}
	var err error
	r.settings, err = settings.Read(slices.DeleteFunc(slices.Concat(policies, l.suite.Setup), workflow.Is))
	return r, err
}

// name gives each workflow the path that it has in the suite, which a file that replaces it takes over.
func (l *library) name(policies []*source.Node) (files []workflow.File) {
	written := slices.DeleteFunc(slices.Clone(l.suite.Policies), func(p *source.Node) bool { return !workflow.Is(p) })
	variant := slices.DeleteFunc(slices.Clone(policies), func(p *source.Node) bool { return !workflow.Is(p) })
	for i, root := range variant {
		name := root.Position().File
		if len(variant) == len(written) {
			name = written[i].Position().File
		}
		files = append(files, workflow.File{Name: name, Root: root})
	}
	return files
}

// find looks where GitHub would, and then where a suite that keeps its files side by side would have it.
func (l *library) find(listed []workflow.File, caller workflow.File, uses *source.Node) (workflow.File, error) {
	folder, base := path.Dir(caller.Name), path.Base(uses.Text())
	places := []string{path.Join(folder, uses.Text()), path.Join(folder, base), path.Clean(uses.Text())}
	if strings.HasSuffix(folder, ".github/workflows") {
		places = []string{path.Join(folder, "../..", uses.Text())}
	}
	for _, place := range places {
		if i := slices.IndexFunc(listed, func(f workflow.File) bool { return f.Name == place }); i >= 0 {
			return listed[i], nil
		}
		if slices.ContainsFunc(l.suite.Policies, func(p *source.Node) bool { return p.Position().File == place }) {
			break // it is listed, and this variant has deleted it
		}
		root, err := l.open(place)
		if root != nil || err != nil {
			return workflow.File{Name: place, Root: root}, err
		}
	}
	return workflow.File{}, uses.Errorf("put it at "+places[0]+", or correct the path", "there is no workflow %s", uses.Text())
}

func (l *library) open(place string) (*source.Node, error) {
	if root, tried := l.unlisted[place]; tried {
		return root, nil
	}
	file, err := l.suite.File(source.FromValue(place))
	if fault, ok := errors.AsType[*source.Error](err); ok && fault.File == "" {
		l.unlisted[place] = nil
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	documents, err := file.Parse(nil)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, &source.Error{File: file.Shown, Line: 1, Problem: "this is not one workflow", Cure: "give it one `on` and one `jobs`"}
	}
	l.unlisted[place] = documents[0]
	return documents[0], nil
}
