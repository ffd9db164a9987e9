package suites

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

const firstLines = `# A first suite. Its verdicts record what the policies did when it was written:
# check that each is what you meant, and give the cases names of your own.
`

// Init writes a first suite for the policies in a file, a folder or a
// kustomization, with a case for each rule that one can be found for. It
// returns the suite's path, and the evidence of running it.
func Init(ctx context.Context, policies string, options Options) (string, *reports.Evidence, error) {
	file, entry, err := placeFor(policies)
	if err != nil {
		return "", nil, err
	}
	root, guessed, err := draft(file, entry)
	if err != nil {
		return "", nil, err
	}
	options.Targets = []string{file}
	save := func() (*Plan, error) {
		if err := os.WriteFile(file, []byte(firstLines+root.YAML()), 0o644); err != nil {
			return nil, err
		}
		return Load(options)
	}
	plan, err := save()
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(file))
	}
	fleet := plan.fleet(plan.options.Kubernetes[0])
	defer fleet.Close()

	plan.options.Mutants = reports.NoMutants
	for i, c := range plan.proveAll(ctx, fleet)[0].Cases {
		if guessed[i] && c.Status == proof.Failed {
			root, _ = root.Set(source.Keys("cases").Index(i).Key("expect"), source.FromValue(string(c.Observed)))
		}
	}
	if plan, err = save(); err != nil {
		return file, nil, err
	}
	evidence, advice := plan.suggest(ctx, fleet)
	if len(advice) == 0 || len(advice[0].Suggestions) == 0 {
		return file, evidence, nil
	}
	if err := plan.Write(advice[0]); err != nil {
		return file, nil, err
	}
	if plan, err = Load(options); err != nil {
		return file, nil, err
	}
	evidence.Suites = plan.proveAll(ctx, fleet)
	conclude(ctx, evidence)
	return file, evidence, nil
}

// placeFor puts the suite in the policies' folder, or beside their file.
func placeFor(policies string) (file, entry string, err error) {
	info, err := os.Stat(policies)
	if err != nil {
		return "", "", &source.Error{File: policies, Problem: "there is no such file or folder", Cure: "name the policies or the workflow to write a suite for"}
	}
	dir, entry := policies, "."
	if !info.IsDir() {
		dir, entry = filepath.Dir(policies), filepath.Base(policies)
	}
	// GitHub would take a suite among the workflows for one.
	if absolute, _ := filepath.Abs(dir); filepath.Base(absolute) == "workflows" && filepath.Base(filepath.Dir(absolute)) == ".github" {
		dir, entry = filepath.Join(dir, ".."), path.Join("workflows", entry)
	}
	file = filepath.Join(dir, suiteFile)
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return "", "", &source.Error{File: file, Problem: "there is a suite here already", Cure: "add to it with `teeth suggest --write`, or move it away"}
	}
	return file, entry, nil
}

// draft returns the suite with its first cases, and for each whether its verdict is only a guess.
func draft(file, entry string) (root *source.Node, guessed []bool, err error) {
	at, err := onDisk(file)
	if err != nil {
		return nil, nil, err
	}
	policies, err := newFolder(at).manifests([]*source.Node{source.FromValue(entry)})
	if fault := new(source.Error); errors.As(err, &fault) && fault.File == "" {
		fault.File = path.Join(at.shown, entry)
	}
	if err != nil {
		return nil, nil, err
	}
	setup, rows := &source.Node{Shape: source.List}, &source.Node{Shape: source.List}
	for _, kind := range kinds {
		begun := kind.Start(policies)
		setup.Items, rows.Items = append(setup.Items, begun.Setup...), append(rows.Items, begun.Rows...)
		guessed = append(guessed, slices.Repeat([]bool{begun.Guessed}, len(begun.Rows))...)
	}
	if len(rows.Items) == 0 {
		return nil, nil, &source.Error{File: path.Join(at.shown, entry), Problem: fmt.Sprintf("none of these %d documents is a policy that a first case can be made for", len(policies)),
			Cure: "name admission policies, CRDs, network policies or a workflow, or write the suite by hand"}
	}
	if len(setup.Items) == 0 {
		setup = nil
	}
	return cases.Row("apiVersion", apiVersion, "kind", "Suite", "name", path.Base(path.Join("/", at.dir)), "policies", []any{entry}, "setup", setup, "cases", rows), guessed, nil
}
