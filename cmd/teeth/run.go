package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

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
	flags.StringVar(&s.Shard, "shard", "", "do the Kth of N equal parts of the work, as `K/N`; index/N takes K from an Indexed Job")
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
		if count, indexed := strings.CutPrefix(s.Shard, "index/"); indexed {
			index, err := strconv.Atoi(os.Getenv("JOB_COMPLETION_INDEX"))
			if err != nil {
				return errors.New("--shard index/N needs JOB_COMPLETION_INDEX\n  run it in a Job with `completionMode: Indexed`, or give K/N")
			}
			s.Shard = fmt.Sprint(index+1, "/", count)
		}
		plan, err := s.load(targets)
		if err != nil {
			return err
		}
		if err := out.begin(plan.Pending()); err != nil {
			return err
		}
		if *watch {
			return keepRunning(cmd, plan, progress, out)
		}
		evidence := plan.Run(cmd.Context())
		progress.Clear()
		return out.end(evidence)
	}
	return cmd
}

// keepRunning ends with the result of the last run.
func keepRunning(cmd *cobra.Command, plan *suites.Plan, progress *terminal.Progress, out *output) error {
	pending := plan.Pending()
	var last error = ended(reports.Incomplete)
	plan.Watch(cmd.Context(), func(evidence *reports.Evidence, err error) {
		progress.Clear()
		switch {
		case err != nil:
			_, _ = fmt.Fprintln(cmd.ErrOrStderr(), terminal.Plain(err.Error()))
		case evidence.Result == reports.Pass && evidence.Mutants != pending.Mutants:
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%-10s all pass after %.1f s; trying mutants\n", "cases", evidence.Volatile.Seconds)
		default:
			last = out.end(evidence)
			return
		}
		// What is on the disk must not outlive the files that it was for.
		last = cmp.Or(out.begin(pending), error(ended(reports.Incomplete)))
	})
	return last
}
