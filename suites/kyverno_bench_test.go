//go:build conformance

package suites_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

// offlineTester is the path of Kyverno's own command line.
func offlineTester(ctx context.Context) (string, error) {
	store, err := components.NewStore("", func(string) {})
	if err != nil {
		return "", err
	}
	installed, err := store.Get(ctx, components.KyvernoCLI())
	return installed.Path(components.KyvernoTester), err
}

// spent is the time on the clock and on the processors that work takes, its child processes included.
func spent(work func()) (clock, processors float64) {
	used := func() (seconds float64) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage) // fails only for an unknown `who`
			seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
		}
		return seconds
	}
	started, before := time.Now(), used()
	work()
	return time.Since(started).Seconds(), used() - before
}

// BenchmarkKyvernoMutants holds a whole run, with the start of its server and
// of Kyverno, against one `kyverno test` process for each of the same mutants.
// That process is timed once for each suite, since a mutant takes it as long as the original.
func BenchmarkKyvernoMutants(b *testing.B) {
	b.Setenv("TEETH_COMPONENTS", "build")
	root := os.Getenv("TEETH_CORPORA")
	if root == "" {
		b.Skip("TEETH_CORPORA does not name a folder of public corpora")
	}
	tester, err := offlineTester(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	targets := []string{filepath.Join(root, "kyverno", "pod-security"), filepath.Join(root, "kyverno", "pod-security-vpol")}
	for b.Loop() {
		var evidence *reports.Evidence
		clock, processors := spent(func() {
			plan, err := suites.Load(suites.Options{Targets: targets, Mutants: reports.AllMutants, Jobs: 2})
			if err != nil {
				b.Fatal(err)
			}
			evidence = plan.Run(b.Context())
		})
		var mutants, offlineClock, offlineProcessors float64
		for _, s := range evidence.Suites {
			judged := float64(len(s.Mutants) - len(mutantsWith(s, proof.MutantError)))
			once, onceProcessors := spent(func() {
				if said, err := exec.CommandContext(b.Context(), tester, "test", s.Volatile.Folder).CombinedOutput(); err != nil {
					b.Fatalf("%s: %v\n%s", s.Name, err, said)
				}
			})
			mutants, offlineClock, offlineProcessors = mutants+judged, offlineClock+judged*once, offlineProcessors+judged*onceProcessors
		}
		b.ReportMetric(mutants, "mutants")
		b.ReportMetric(mutants/clock, "mutants/s")
		b.ReportMetric(mutants/offlineClock, "offline-mutants/s")
		b.ReportMetric(offlineClock/clock, "times-faster")
		b.ReportMetric(offlineProcessors/processors, "times-less-CPU")
	}
}
