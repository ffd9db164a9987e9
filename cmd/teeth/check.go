package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

func checkCommand() *cobra.Command {
	var s selection
	var m suites.Manifests
	cmd := &cobra.Command{
		Use:   "check SUITE MANIFESTS...",
		Short: "Judge your own manifests, chart or kustomization by a suite's rules",
		Args:  cobra.MinimumNArgs(2),
	}
	s.addSetFlag(cmd)
	s.addOnlyFlag(cmd)
	s.addClusterFlags(cmd)
	out := s.addResultFlags(cmd)
	flags := cmd.Flags()
	_ = flags.MarkHidden("min-score") // it has no mutants to score
	flags.StringVar(&m.Namespace, "namespace", "", "the `name` of the namespace for objects that have none (default: the suite's own)")
	flags.StringArrayVar(&m.Values, "values", nil, "a `file` of values for a chart")
	flags.StringArrayVar(&m.Setup, "setup", nil, "a `path` to what the cluster has already, such as CRDs or your Namespace")
	flags.BoolVar(&m.Registry, "registry", false, "read each image from its registry, for the rules about images")
	flags.StringToStringVar(&m.Keys, "key", nil, "a public key that images may be signed for, as `NAME=FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		progress := terminal.NewProgress(os.Stderr)
		s.Progress, s.Mutants, m.Paths = progress.Show, reports.NoMutants, args[1:]
		plan, err := s.load(args[:1])
		if err != nil {
			return err
		}
		if err := plan.Check(cmd.Context(), m); err != nil {
			return err
		}
		if err := out.begin(plan.Pending()); err != nil {
			return err
		}
		evidence := plan.Run(cmd.Context())
		progress.Clear()
		return out.end(evidence)
	}
	return cmd
}

func exportCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "export SUITE [FOLDER]",
		Short: "Write out a suite's policies ready to apply, and its cases ready to adapt",
		Args:  cobra.RangeArgs(1, 2),
	}
	s.addSetFlag(cmd)
	flags := cmd.Flags()
	out := flags.String("out", "", "a new `folder` to write to (default: NAME-export)")
	phase := flags.String("phase", "", "set every action in the policies to apply to audit, warn or enforce")
	flags.StringSliceVar(&s.Kubernetes, "kubernetes", nil, "the minor `version` to write them for (default: the newest)")
	complete(cmd, "phase", string(proof.AuditPhase), string(proof.WarnPhase), string(proof.EnforcePhase))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := s.load(args[:1])
		if err != nil {
			return err
		}
		done, err := plan.Export(cmp.Or(append(args[1:], *out)...), *phase)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("%-10s %s\n", "to adapt", done.Suite)
		if done.Policies != "" {
			text = fmt.Sprintf("%-10s %s\n%s", "to apply", done.Policies, text)
		}
		for _, remark := range done.Remarks {
			text += fmt.Sprintf("%-10s %s\n", "first", remark)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), terminal.Plain(text))
		return err
	}
	return cmd
}
