package main

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/formats"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

func listCommand() *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use:   "list [PATH]...",
		Short: "List the built-in suites, or those in the given paths",
		RunE: func(cmd *cobra.Command, targets []string) error {
			if len(targets) == 0 {
				targets = suites.BuiltIn()
			}
			plan, err := suites.Load(suites.Options{Targets: targets})
			if err != nil {
				return err
			}
			if !markdown {
				return terminal.WriteSuites(cmd.OutOrStdout(), plan.Outlines())
			}
			for _, outline := range plan.Outlines() {
				err = errors.Join(err, formats.WriteSuitePage(cmd.OutOrStdout(), outline))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print a page for each suite, with its rules")
	return cmd
}

func mutantsCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{Use: "mutants [PATH|BUILT-IN]...", Short: "List the mutants of suites, without a cluster"}
	s.addSuiteFlags(cmd, reports.RuleMutants)
	diffs := cmd.Flags().Bool("diff", false, "show each mutant as a diff")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		plan, err := s.load(targets)
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(plan.Outlines())
		}
		return terminal.WriteMutants(cmd.OutOrStdout(), plan.Outlines(), *diffs)
	}
	return cmd
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of teeth.yaml, for editors",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(suites.Schema())
			return err
		},
	}
}
