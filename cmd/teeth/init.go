package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

func initCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{Use: "init [PATH]", Short: "Write a first suite for policies, network policies or a workflow", Args: cobra.MaximumNArgs(1)}
	s.addClusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		progress := terminal.NewProgress(os.Stderr)
		s.Progress = progress.Show
		file, evidence, err := suites.Init(cmd.Context(), append(args, ".")[0], s.Options)
		if progress.Clear(); err != nil {
			return err
		}
		if err := terminal.Write(cmd.OutOrStdout(), evidence); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%-10s %s; it records what the policies do today, so check that each case is what you meant\n", "written", terminal.Plain(file))
		if evidence.Result == reports.Fail || evidence.Result == reports.Incomplete {
			return ended(evidence.Result)
		}
		return err
	}
	return cmd
}
