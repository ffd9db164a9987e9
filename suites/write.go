package suites

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Write appends the suggestions to their suite's file, and to the `flips` of
// the sabotages that they flip under. The rest of the file stays as it is.
func (p *Plan) Write(advice reports.Advice) error {
	i := slices.IndexFunc(p.suites, func(s *suite) bool { return s.name == advice.Suite })
	if i < 0 || len(advice.Suggestions) == 0 {
		return nil
	}
	if err := p.suites[i].write(advice.Suggestions); err != nil {
		return &source.Error{File: p.suites[i].root.File().Shown, Problem: "cannot add the cases: " + err.Error(), Cure: "leave out --write, and paste them in"}
	}
	return nil
}

func (s *suite) write(suggestions []reports.Suggestion) error {
	if s.fsys != disk {
		return errors.New("it is a built-in suite")
	}
	name, err := filepath.EvalSymlinks(path.Join("/", s.dir, s.file))
	if err != nil {
		return err
	}
	raw, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	additions, want, err := s.additions(suggestions)
	if err != nil {
		return err
	}
	if raw, err = s.root.File().Append(raw, additions...); err != nil {
		return err
	}
	// An alias can make the text say more than was meant.
	file, err := source.NewFile(s.file, s.file, raw)
	if err != nil {
		return err
	}
	if got, err := file.Parse(s.values); err != nil || !got[0].Equal(want) {
		return errors.New("its lists are shared through anchors, or are not written as lists")
	}
	return renameio.WriteFile(name, raw, 0o644, renameio.WithTempDir(filepath.Dir(name)), renameio.WithExistingPermissions())
}

// additions returns what to append to which list, and the suite as it must then read.
func (s *suite) additions(suggestions []reports.Suggestion) (all []source.Addition, want *source.Node, err error) {
	texts := map[string]string{}
	lists := map[string]source.Path{"": source.Keys("cases")}
	for i, sabotage := range s.sabotages {
		lists[sabotage.Name] = source.Keys("sabotage").Index(i).Key("flips")
	}
	for _, suggestion := range suggestions {
		texts[""] += "\n" + suggestion.YAML
		for _, sabotage := range suggestion.Flips {
			texts[sabotage] += items(source.FromValue(suggestion.Name))
		}
	}
	want = s.root
	for name, text := range texts {
		list := s.root.At(lists[name])
		file, _ := source.NewFile("", "", []byte(text))
		added, err := file.Parse(s.values)
		if err != nil || list.Shape != source.List {
			return nil, nil, fmt.Errorf("%s is not written as a list", strings.TrimPrefix(lists[name].String(), "."))
		}
		want, _ = want.Set(lists[name], &source.Node{Shape: source.List, Items: slices.Concat(list.Items, added[0].Items)})
		// Lists that are one through an alias take the same items once.
		if !slices.ContainsFunc(all, func(a source.Addition) bool { return a.Items == text && a.List.Position() == list.Position() }) {
			all = append(all, source.Addition{List: list, Items: text})
		}
	}
	return all, want, nil
}
