package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites"
)

// selection is the options of a command that loads suites.
type selection struct {
	suites.Options
	assignments []string
}

func (s *selection) addSuiteFlags(cmd *cobra.Command, depth reports.Depth) {
	cmd.Flags().StringVar((*string)(&s.Mutants), "mutants", string(depth), "which mutants: none, rules (sabotage and rule level) or all")
	cmd.Flags().StringVar(&s.Since, "since", "", "only what has been touched since this git `revision`")
	cmd.Flags().StringArrayVar(&s.assignments, "set", nil, "override one of a suite's values, as `KEY=VALUE`")
}

func (s *selection) addClusterFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.Cluster, "cluster", "auto", "the kind of cluster; auto is the lightest that can answer each case")
	flags.StringVar(&s.Kind, "kind", "", "a `file` of settings for kind clusters: nodes, images, mirrors (default: $TEETH_KIND)")
	flags.StringVar(&s.CNI, "cni", "cilium", "the network plugin; none is a control in which no network policy is enforced")
	flags.StringSliceVar(&s.Kubernetes, "kubernetes", nil, "minor `versions` to run on, such as 1.36,1.37 (default: the newest)")
	flags.StringVar(&s.Assets, "assets", "", "a `folder` with your own kube-apiserver and etcd (default: $KUBEBUILDER_ASSETS)")
	flags.BoolVar(&s.AllowEgress, "allow-egress", false, "let the policies of an engine reach registries and services beyond this machine")
	flags.IntVar(&s.Jobs, "jobs", 0, "how many suites run at once, each on its own server (default 4)")
}

// addResultFlags returns the folder for the evidence.
func (s *selection) addResultFlags(cmd *cobra.Command) *string {
	flags := cmd.Flags()
	minScore := flags.Float64("min-score", 0, "call a suite toothless if its score is below this `percentage`")
	flags.BoolVar(&s.AllowSkips, "allow-skips", false, "pass although this machine cannot judge some cases")
	cmd.PreRun = func(*cobra.Command, []string) {
		if flags.Changed("min-score") {
			s.MinScore = minScore
		}
	}
	return flags.String("out", "teeth-report", "the `folder` for evidence.json")
}

func (s *selection) load(targets []string) (*suites.Plan, error) {
	s.Targets, s.Values = targets, map[string]string{}
	for _, assignment := range s.assignments {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s has no value\n  write it as --set %[1]s=VALUE", assignment)
		}
		s.Values[key] = value
	}
	return suites.Load(s.Options)
}
