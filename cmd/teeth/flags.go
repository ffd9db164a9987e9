package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/components"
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
	complete(cmd, "mutants", string(reports.NoMutants), string(reports.RuleMutants), string(reports.AllMutants))
	cmd.Flags().StringVar(&s.Since, "since", "", "only what has been touched since this git `revision`")
	s.addOnlyFlag(cmd)
	s.addSetFlag(cmd)
}

func (s *selection) addOnlyFlag(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.Only, "only", nil, "only the rules with these `ids`, such as S3,V5")
}

func (s *selection) addSetFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.assignments, "set", nil, "override one of a suite's values, as `KEY=VALUE`")
	cmd.ValidArgsFunction = func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return slices.DeleteFunc(suites.BuiltIn(), func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
	}
}

func complete(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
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
	complete(cmd, "cluster", string(clusters.Auto), string(clusters.Envtest), string(clusters.Sandbox), string(clusters.Kind))
	complete(cmd, "kubernetes", components.KubernetesVersions...)
}

func (s *selection) addResultFlags(cmd *cobra.Command) *output {
	flags := cmd.Flags()
	minScore := flags.Float64("min-score", 0, "call a suite toothless if its score is below this `percentage`")
	flags.BoolVar(&s.AllowSkips, "allow-skips", false, "pass although this machine cannot judge some cases")
	cmd.PreRun = func(*cobra.Command, []string) {
		if flags.Changed("min-score") {
			s.MinScore = minScore
		}
	}
	flags.StringArrayVar(&s.SignOffs, "sign-off", nil, "a `file` of notes with which people vouch for manual rules")
	return addOutputFlags(cmd, defaultFolder)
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
