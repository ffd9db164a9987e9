package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [PATH]...",
		Short: "Rewrite other tools' tests as suites",
		Long: `Rewrite other tools' tests as suites, each beside its test. No file is overwritten.
"teeth run" takes such tests as they are; import them to add sabotages and cases.`,
		RunE: func(cmd *cobra.Command, targets []string) error {
			written, err := suites.Import(targets)
			for _, w := range written {
				line := fmt.Sprintf("%-10s %s from %s; cases: %d", "written", w.File, w.From, w.Cases)
				if w.Skipped > 0 {
					line += fmt.Sprintf(", of which %d cannot be judged and say why under `skip`", w.Skipped)
				}
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), terminal.Plain(line)); err != nil {
					return err
				}
			}
			return err
		},
	}
}
