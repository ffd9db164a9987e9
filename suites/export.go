package suites

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/registry"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Exported is what Export has written.
type Exported struct {
	// Policies is the file to apply, and Suite the suite file to adapt.
	Policies, Suite string
	// Remarks say what else the policies need.
	Remarks []string
}

// Export writes the plan's one suite into a new folder, with its values filled in. A phase, if one is given, sets the actions of the policies to apply.
func (p *Plan) Export(dir, phase string) (*Exported, error) {
	if len(p.suites) != 1 || p.suites[0].translated {
		return nil, fmt.Errorf("%s is not one suite\n  name one; `teeth import` makes suites of other tools' tests", p.options.Targets[0])
	}
	if phase != "" {
		if err := oneOf("--phase", proof.Phase(phase), proof.Phases...); err != nil {
			return nil, err
		}
	}
	dir = cmp.Or(dir, notInFileName.ReplaceAllString(p.suites[0].name, "-")+"-export")
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, &source.Error{File: dir, Problem: "there are files here already, and teeth overwrites none", Cure: "name a new folder with --out"}
	}
	s, files := p.suites[0], fstest.MapFS{}
	own, err := s.copyInto(files, p.setting())
	if err != nil {
		return nil, err
	}
	done := &Exported{Suite: filepath.Join(dir, own)}
	var text string
	for _, object := range slices.Concat(s.needs, s.policies) {
		switch {
		case components.IsDefinition(object):
			done.Remarks = append(done.Remarks, "the cluster must have the CRD "+object.Ref().Name)
		case object.Ref().Kind != "" && object.Ref().Group != "teeth":
			for _, kind := range kinds {
				if phase != "" && kind.Phased != nil {
					object = kind.Phased(object, proof.Phase(phase))
				}
			}
			text += "---\n" + object.YAML()
		}
	}
	if strings.Contains(text, registry.KeyPrefix) {
		done.Remarks = append(done.Remarks, "put your own public key in the place of "+registry.KeyPrefix+"…, with --set or by hand")
	}
	if text != "" {
		done.Policies, files["policies.yaml"] = filepath.Join(dir, "policies.yaml"), &fstest.MapFile{Data: []byte(text)}
	}
	return done, os.CopyFS(dir, files)
}

// copyInto keeps the files as they lie to each other, and returns where the suite's own has gone.
func (s *suite) copyInto(files fstest.MapFS, in setting) (string, error) {
	common := s.dir
	for name := range s.files {
		for common != "." && !strings.HasPrefix(name, common+"/") {
			common = path.Dir(common)
		}
	}
	place := func(name string) string { return path.Join("suite", strings.TrimPrefix(name, common+"/")) }
	for name, file := range s.files {
		data, err := readLimited(s.fsys, name)
		if err != nil {
			return "", err
		}
		if documents, parsed := s.documents[name]; parsed {
			data = []byte(written(s.values.Fill(file.Text()), documents...))
		}
		files[place(name)] = &fstest.MapFile{Data: data}
	}
	own := place(path.Join(s.dir, s.file))
	return own, s.renameIgnored(files, own, in)
}

// written returns the text, which has the author's comments, if it says just what the documents do. A value can turn into syntax there.
func written(text string, documents ...*source.Node) string {
	if again, err := source.NewFile("", "", []byte(text)); err == nil {
		if read, err := again.Parse(nil); err == nil && slices.EqualFunc(read, documents, (*source.Node).Equal) {
			return text
		}
	}
	var parts []string
	for _, document := range documents {
		parts = append(parts, document.YAML())
	}
	return strings.Join(parts, "---\n")
}

// renameIgnored gives the entries of `ignore` the ids that their mutants have with the values filled in, and drops the values.
func (s *suite) renameIgnored(files fstest.MapFS, own string, in setting) error {
	copied := &suite{folder: newFolder(location{fsys: &files, dir: path.Dir(own), shown: path.Dir(own), file: path.Base(own)})}
	if err := copied.readRoot(setting{minor: in.minor}); err != nil {
		return err
	}
	lines, fields := strings.SplitAfter(copied.root.File().Text(), "\n"), copied.root.Fields
	for i := len(fields) - 2; i >= 0; i-- {
		if from, to := fields[i].Key.Position().Line, fields[i+1].Key.Position().Line; strings.HasPrefix(fields[i].Key.Text(), "values") && from < to {
			lines = slices.Delete(lines, from-1, to-1)
		}
	}
	text := written(strings.Join(lines, ""), copied.root.Without(source.Keys("values"), source.Keys("valuesOn")))
	copied.root = copied.root.Without(source.Keys("ignore"))
	if err := copied.readAll(); err != nil {
		return err
	}
	for i := 0; i < len(s.parts) && len(s.ignored) > 0; i++ {
		were, are := s.parts[i].mutants(reports.AllMutants), copied.parts[i].mutants(reports.AllMutants)
		for j := range min(len(were), len(are)) {
			if s.ignored[were[j].ID] != "" {
				text = strings.ReplaceAll(text, were[j].ID, are[j].ID)
			}
		}
	}
	files[own].Data = []byte(text)
	return nil
}
