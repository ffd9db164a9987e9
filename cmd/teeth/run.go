package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

func runCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "run [PATH|BUILT-IN]...",
		Short: "Judge the cases of suites, then their mutants",
		Long: `Judge the cases of suites, then their mutants. Folders are searched for suites;
the default is the current folder.

Exit codes: 0 pass, 1 a case failed, 2 the command or a file is wrong,
3 toothless, 4 incomplete. Where several apply, the first of 2, 1, 4, 3 wins.`,
	}
	s.addSuiteFlags(cmd, reports.RuleMutants)
	s.addClusterFlags(cmd)
	out := s.addResultFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&s.Isolate, "isolate", false, "try each mutant alone and unaltered, on one server")
	keep := flags.Bool("keep", false, "leave a kind cluster running, and print how to get in")
	watch := flags.Bool("watch", false, "keep the servers, and run again whenever a file changes")

	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		progress := terminal.NewProgress(os.Stderr)
		s.Progress = progress.Show
		if *keep {
			s.Keep = func(name, kubeconfig string) {
				progress.Clear()
				_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%-10s kubectl --kubeconfig %s --context kind-%s\n%-10s kind delete cluster --name %[3]s\n",
					"kept", shellescape.Quote(kubeconfig), name, "to remove")
			}
		}
		plan, err := s.load(targets)
		if err != nil {
			return err
		}
		if err := begin(plan, *out); err != nil {
			return err
		}
		if *watch {
			return keepRunning(cmd, plan, progress, *out)
		}
		evidence := plan.Run(cmd.Context())
		progress.Clear()
		return report(cmd, evidence, *out)
	}
	return cmd
}

// begin takes an earlier run's evidence away.
func begin(plan *suites.Plan, out string) error {
	if err := plan.Pending().Write(out); err != nil {
		return fmt.Errorf("cannot write the evidence: %w\n  name a folder that can be written with --out", err)
	}
	return nil
}

// keepRunning ends with the result of the last run.
func keepRunning(cmd *cobra.Command, plan *suites.Plan, progress *terminal.Progress, out string) error {
	pending := plan.Pending()
	var last error = ended(reports.Incomplete)
	plan.Watch(cmd.Context(), func(evidence *reports.Evidence, err error) {
		progress.Clear()
		if err == nil && evidence.Result == reports.Pass && evidence.Mutants != pending.Mutants {
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%-10s all pass after %.1f s; trying mutants\n", "cases", evidence.Volatile.Seconds)
		} else if err == nil {
			last = report(cmd, evidence, out)
			return
		} else {
			_, _ = fmt.Fprintln(cmd.ErrOrStderr(), terminal.Plain(err.Error()))
		}
		// What is on the disk must not outlive the files that it was for.
		last = cmp.Or(pending.Write(out), error(ended(reports.Incomplete)))
	})
	return last
}

// report writes the evidence and shows it. A pass that cannot be written down is none.
func report(cmd *cobra.Command, evidence *reports.Evidence, out string) error {
	failure := evidence.Write(out)
	if failure != nil {
		evidence.Result = reports.Worst(evidence.Result, reports.Incomplete)
		evidence.Reason = fmt.Sprintf("cannot write the evidence: %v", failure)
	}
	if err := terminal.Write(cmd.OutOrStdout(), evidence); err == nil && failure == nil {
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%-10s %s\n", "evidence", filepath.Join(out, reports.EvidenceFile))
	}
	return ended(evidence.Result)
}
