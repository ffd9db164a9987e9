package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

func suggestCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "suggest [PATH|BUILT-IN]...",
		Short: "Find the cases that would catch a suite's survivors, and ways round its rules",
	}
	s.addSuiteFlags(cmd, reports.AllMutants)
	s.addClusterFlags(cmd)
	write := cmd.Flags().Bool("write", false, "append the cases to their suite files")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		progress := terminal.NewProgress(os.Stderr)
		s.Progress = progress.Show
		plan, err := s.load(targets)
		if err != nil {
			return err
		}
		evidence, advice := plan.Suggest(cmd.Context())
		progress.Clear()
		var faults []error
		for _, a := range advice {
			if *write && cmd.Context().Err() == nil {
				faults = append(faults, plan.Write(a))
			}
		}
		if *asJSON {
			faults = append(faults, json.NewEncoder(cmd.OutOrStdout()).Encode(advice))
		} else if len(advice) > 0 {
			// What could not be written is shown, so that it is not lost.
			faults = append(faults, terminal.WriteAdvice(cmd.OutOrStdout(), advice, *write && errors.Join(faults...) == nil))
		}
		if evidence.Result == reports.Fail || evidence.Result == reports.Incomplete {
			return cmp.Or(errors.Join(faults...), terminal.Write(cmd.ErrOrStderr(), evidence), error(ended(evidence.Result)))
		}
		return errors.Join(faults...)
	}
	return cmd
}
