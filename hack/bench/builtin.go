package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func spread(seconds []float64) string {
	slices.Sort(seconds)
	return fmt.Sprintf("%.2f s (median of %d, %.2f to %.2f)", seconds[len(seconds)/2], len(seconds), seconds[0], seconds[len(seconds)-1])
}

func provenance(ctx context.Context, dir string) error {
	var seconds []float64
	for range 5 {
		t, err := run(ctx, dir, "provenance")
		if err != nil {
			return err
		}
		seconds = append(seconds, t.seconds)
	}
	figure("teeth run provenance", "%s", spread(seconds))
	return nil
}

func isolation(ctx context.Context, dir string) error {
	var first, each []float64
	for range 3 {
		cases, _, seconds, err := perMutant(ctx, dir, "isolation")
		if err != nil {
			return err
		}
		first, each = append(first, cases.seconds), append(each, seconds)
	}
	figure("from nothing to every verdict, and stopped again", "%s", spread(first))
	figure("each mutant", "%s", spread(each))
	return nil
}

func kind(ctx context.Context, dir string) error {
	t, err := run(ctx, dir, "isolation", "--cluster", "kind", "--mutants", "none")
	if err == nil {
		figure("from nothing to every verdict, and deleted again", "%.0f s", t.seconds)
	}
	return err
}

func baseline(ctx context.Context, dir string) error {
	t, err := run(ctx, dir, "platform-baseline")
	if err == nil {
		figure("teeth run platform-baseline", "%.0f s (%d cases, %.0f mutants), at most %d MiB", t.seconds, len(t.evidence.Suites[0].Cases), t.mutants(), t.peak)
	}
	return err
}

// watch times edits of a policy, each of which changes the verdict.
func watch(ctx context.Context, dir string) error {
	suite := filepath.Join(dir, "suite")
	if err := os.CopyFS(suite, os.DirFS("fixtures/provenance")); err != nil {
		return err
	}
	policy, err := os.ReadFile(filepath.Join(suite, "policy.yaml"))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, "run", suite, "--watch", "--out", dir)
	output, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	defer func() { _ = cmd.Process.Signal(os.Interrupt); _ = cmd.Wait() }()
	lines := bufio.NewScanner(output)
	until := func(word string) (seen bool) {
		for !seen && lines.Scan() {
			seen = strings.HasPrefix(lines.Text(), word+" ")
		}
		return seen
	}
	var cases, mutants []float64
	for i := 0; i < 10 && until("evidence"); i++ {
		edited := time.Now()
		if err := os.WriteFile(filepath.Join(suite, "policy.yaml"), []byte(strings.Replace(string(policy), "{64}", []string{"{63}", "{64}"}[i%2], 1)), 0o600); err != nil {
			return err
		}
		if until([]string{"fail", "cases"}[i%2]) {
			cases = append(cases, time.Since(edited).Seconds())
		}
		if i%2 == 1 && until("pass") {
			mutants = append(mutants, time.Since(edited).Seconds())
		}
	}
	if len(mutants) < 5 {
		return errors.New("teeth run --watch ended early")
	}
	figure("from an edit of provenance to its cases' verdicts", "%s", spread(cases))
	figure("and to those of its sabotages and rule mutants", "%s", spread(mutants))
	return nil
}
