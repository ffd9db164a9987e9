package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/terminal"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say which components are present, which are missing and how to get them",
		Args:  cobra.NoArgs,
	}
	assets := cmd.Flags().String("assets", "", "a `folder` with your own kube-apiserver and etcd (default: $KUBEBUILDER_ASSETS)")
	install := cmd.Flags().StringSlice("install", nil, "download or build these `components` now, such as kubernetes or kubernetes-1.36")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		progress := terminal.NewProgress(os.Stderr)
		store, err := components.NewStore(*assets, progress.Show)
		if err != nil {
			return err
		}
		wanted, err := components.Select(*install)
		if err != nil {
			return err
		}
		for _, c := range wanted {
			_, err := store.Get(cmd.Context(), c)
			if progress.Clear(); err != nil {
				fmt.Fprintln(os.Stderr, err)
				return ended(reports.Incomplete)
			}
		}
		for _, check := range clusters.Examine(cmd.Context(), store) {
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%-8s %-20s %s\n", check.State, check.Subject, check.Detail); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
