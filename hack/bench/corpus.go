package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

func corpus() (string, error) {
	if os.Getenv("TEETH_CORPORA") == "" {
		return "", errors.New("TEETH_CORPORA does not name a folder of public corpora")
	}
	return filepath.Join(os.Getenv("TEETH_CORPORA"), "kubescape"), nil
}

// batches holds the whole corpus, batched, against every tenth suite of it with --isolate.
func batches(ctx context.Context, dir string) error {
	root, err := corpus()
	if err != nil {
		return err
	}
	batched, err := run(ctx, dir, root, "--mutants", "all")
	if err != nil {
		return err
	}
	rate := batched.mutants() / batched.seconds
	figure("batched, servers and cases included", "%.1f mutants/s (%.0f in %.1f s)", rate, batched.mutants(), batched.seconds)

	sample := []string{"--isolate"}
	for i := 9; i < len(batched.evidence.Suites); i += 10 {
		sample = append(sample, batched.evidence.Suites[i].Volatile.Folder)
	}
	_, isolated, each, err := perMutant(ctx, dir, sample...)
	if err != nil {
		return err
	}
	figure("--isolate, servers and cases left out", "%.2f mutants/s (%.0f sampled)", 1/each, isolated.mutants())
	figure("batched over --isolate", "%.0f times", rate*each)

	floor, err := installing(ctx, root)
	if err != nil {
		return err
	}
	figure("only creating each mutant's policy, on one server", "%.1f mutants/s", floor)
	return nil
}

// installing returns how many mutated policies a server takes in a second. None is bound or asked anything.
func installing(ctx context.Context, root string) (float64, error) {
	policies, err := components.Installed{Dir: root}.Objects("*/policy.yaml")
	if err != nil {
		return 0, err
	}
	var all []*source.Node
	for i, m := range admission.Kind.New(&cases.Suite{Policies: policies}).Mutants(proof.Fine) {
		mutated, err := mutants.Apply([]*source.Node{m.Policy}, m)
		if err != nil {
			return 0, err
		}
		renamed, _ := mutated[0].Set(source.Keys("metadata", "name"), source.FromValue(fmt.Sprint("mutant-", i)))
		all = append(all, renamed)
	}
	programs, err := get(ctx, components.Kubernetes(components.DefaultKubernetes))
	if err != nil {
		return 0, err
	}
	server, err := envtest.Start(ctx, programs)
	if err != nil {
		return 0, err
	}
	defer server.Stop()
	started := time.Now()
	for _, policy := range all {
		if err := server.World.Check(ctx, policy); err != nil && !errors.As(err, new(*world.Refusal)) {
			return 0, err
		}
	}
	return float64(len(all)) / time.Since(started).Seconds(), nil
}

func get(ctx context.Context, c components.Component) (components.Installed, error) {
	store, err := components.NewStore("", func(string) {})
	if err != nil {
		return components.Installed{}, err
	}
	return store.Get(ctx, c)
}

var suiteName = regexp.MustCompile(`(?m)^name: .*`)

// scale holds ten copies of the corpus against one.
func scale(ctx context.Context, dir string) error {
	root, err := corpus()
	if err != nil {
		return err
	}
	copies := filepath.Join(dir, "copies")
	for i := range 10 {
		to := filepath.Join(copies, fmt.Sprint(i))
		if err := os.CopyFS(to, os.DirFS(root)); err != nil {
			return err
		}
		files, _ := filepath.Glob(filepath.Join(to, "*", "teeth.yaml"))
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err := errors.Join(err, os.WriteFile(file, suiteName.ReplaceAll(text, fmt.Appendf(nil, "name: copy-%d-%s", i, filepath.Base(filepath.Dir(file)))), 0o600)); err != nil {
				return err
			}
		}
	}
	var runs []timed
	for _, target := range []string{root, copies} {
		t, err := run(ctx, dir, target, "--mutants", "all")
		if err != nil {
			return err
		}
		runs = append(runs, t)
		figure(fmt.Sprintf("%d suites, %.0f mutants", len(t.evidence.Suites), t.mutants()), "%.1f s, at most %d MiB", t.seconds, t.peak)
	}
	figure("ten times the suites", "%.1f times the time", runs[1].seconds/runs[0].seconds)
	return nil
}
