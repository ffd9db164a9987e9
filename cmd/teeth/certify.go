package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
	"github.com/proof-of-teeth/teeth/suites"
)

func certifyCommand() *cobra.Command {
	var s selection
	var target suites.Live
	cmd := &cobra.Command{
		Use:   "certify PATH|BUILT-IN... --context NAME",
		Short: "Judge the cases of suites by the policies that a live cluster already has",
		Args:  cobra.MinimumNArgs(1),
	}
	s.addSuiteFlags(cmd, reports.RuleMutants)
	out := s.addResultFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&target.Context, "context", "", "the cluster, as the `name` of a context; the current one is never used")
	flags.StringVar(&target.Kubeconfig, "kubeconfig", "", "the `file` that has the context (default: $KUBECONFIG, or ~/.kube/config)")
	flags.StringSliceVar(&target.Namespaces, "namespace", nil, "where cases may be judged: a `NAME`, or SUITES=CLUSTERS")
	flags.StringArrayVar(&target.Bases, "base", nil, "a `file` of objects that the cluster admits, for cases to start from")
	flags.StringVar(&target.ProbeImage, "probe-image", "", "the `image` of probe pods, as written by teeth probe-image")
	flags.StringSliceVar(&s.Kubernetes, "kubernetes", nil, "the minor `version` of the twin (default: the cluster's, or else the newest)")
	planned := flags.Bool("plan", false, "only print what would be created, and the roles that it takes")

	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		progress := terminal.NewProgress(os.Stderr)
		s.Progress = progress.Show
		plan, err := s.load(targets)
		if err != nil {
			return err
		}
		certification, err := plan.Against(target)
		if err != nil {
			return err
		}
		if *planned {
			intent, err := certification.Intent(cmd.Context())
			if err != nil {
				return incomplete(err)
			}
			return terminal.WriteIntent(cmd.OutOrStdout(), intent)
		}
		if err := out.begin(plan.Pending()); err != nil {
			return err
		}
		evidence := certification.Run(cmd.Context())
		progress.Clear()
		return out.end(evidence)
	}
	return cmd
}

func probeImageCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "probe-image FILE",
		Short: "Write the image of probe pods as an archive, to push to a registry of yours",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			progress := terminal.NewProgress(os.Stderr)
			store, err := components.NewStore("", progress.Show)
			if err != nil {
				return err
			}
			probe, err := store.Get(cmd.Context(), components.Probe())
			var image bytes.Buffer
			if progress.Clear(); err == nil {
				err = relay.WriteImage(&image, probe.Path(components.ProbeProgram), map[string]string{relay.Image: "reviewed"})
			}
			if err != nil {
				return incomplete(err)
			}
			if err := renameio.WriteFile(args[0], image.Bytes(), 0o644); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%-10s %s, with the image %s\n", "written", terminal.Plain(args[0]), relay.Image)
			return err
		},
	}
}

// incomplete is the end of a command that was given nothing wrong, and could not do its work.
func incomplete(err error) error {
	fmt.Fprintln(os.Stderr, terminal.Plain(err.Error()))
	return ended(reports.Incomplete)
}
