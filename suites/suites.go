// Package suites loads suites and proves them: it judges their cases on real
// clusters, then weakens each rule and demands that a verdict flips.
package suites

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/kind"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Options says what to prove and how. The zero value proves the suites below the current folder.
type Options struct {
	// Targets are suite files, other tools' test files, folders to search for them, and names of built-in suites.
	Targets []string
	// Values override the `values` of the suites that declare them.
	Values map[string]string
	// Mutants is reports.RuleMutants by default.
	Mutants reports.Depth
	// Since, a git revision, leaves out the suites and the fine mutants that no later change touches.
	Since string
	// Only lists the ids of the rules to prove. If it is empty, all cases are judged.
	Only []string
	// Shard, as K/N, makes this the Kth of N runs that share the work.
	Shard string
	// SignOffs are files of notes with which people vouch for manual rules.
	SignOffs []string
	// MinScore, if set, makes a suite with a lower score toothless.
	MinScore *float64
	// AllowSkips lets a run pass although this machine cannot judge some cases.
	AllowSkips bool
	// AllowEgress lets the policies of an engine reach registries and services beyond this machine.
	AllowEgress bool
	// Isolate tries each mutant alone and unaltered, on one server.
	Isolate bool

	// Cluster is "auto" by default: the lightest that can answer each case.
	Cluster string
	// CNI is "cilium" by default. With "none" no plugin enforces network policies, as a control.
	CNI string
	// Kind is a file of settings for kind clusters. The default is TEETH_KIND.
	Kind string
	// Keep, if set, leaves a kind cluster running, and is told its name and its kubeconfig's path.
	Keep func(name, kubeconfig string)
	// Kubernetes lists minor versions, such as "1.37". The default is the newest that is pinned.
	Kubernetes []string
	// Assets is a folder with the kube-apiserver and etcd to use. The default is KUBEBUILDER_ASSETS.
	Assets string
	// Jobs is how many suites are proven at once, each on a server of its own. The default is 4.
	Jobs int
	// Progress is told of each step, from several goroutines. It may be nil.
	Progress func(step string)
}

// Plan is suites that have been read and checked, and not yet run.
type Plan struct {
	options Options
	store   components.Store
	kind    kind.Settings
	suites  []*suite
	// versionAsked is false if the version of Kubernetes is only the default.
	versionAsked bool
	// earlier holds the plan for each version but the last, if some suite's values depend on the version.
	earlier map[string]*Plan
	shard   *reports.Shard
	checked []string
}

// Load reads the suites, and finds every fault that needs no cluster to be seen.
func Load(options Options) (*Plan, error) {
	p := &Plan{options: options}
	if err := p.settle(); err != nil {
		return nil, err
	}
	found, err := discover(options.Targets)
	if err != nil {
		return nil, err
	}
	var faults []error
	var loaded []*suite
	for _, at := range found {
		more, err := loadAll(at, p.setting())
		loaded, faults = append(loaded, more...), append(faults, err)
	}
	loaded, err = withoutTwins(loaded)
	faults = append(faults, err)
	tellApart(loaded)
	for _, s := range loaded {
		faults = append(faults, p.add(s))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	// By name, so that the evidence does not depend on the order of the targets.
	slices.SortFunc(p.suites, func(a, b *suite) int { return cmp.Compare(a.name, b.name) })
	for _, step := range []struct {
		due bool
		do  func() error
	}{
		{true, p.checkValues},
		{true, p.signOff},
		{len(options.Only) > 0, func() error { return p.selectRules(options.Only) }},
		{options.Since != "", func() error { return p.narrow(options.Since) }},
		{true, p.loadEarlier},
		{options.Shard != "", p.divide},
	} {
		if !step.due {
			continue
		}
		if err := step.do(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// settle fills in the defaults and checks the options.
func (p *Plan) settle() (err error) {
	o := &p.options
	o.Mutants, o.Cluster, o.Jobs = cmp.Or(o.Mutants, reports.RuleMutants), cmp.Or(o.Cluster, string(clusters.Auto)), cmp.Or(o.Jobs, 4)
	o.CNI = cmp.Or(o.CNI, string(packets.Cilium))
	if o.Isolate {
		o.Jobs = 1
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	o.Kubernetes = slices.Clone(o.Kubernetes)
	faults := []error{
		oneOf("--mutants", o.Mutants, reports.NoMutants, reports.RuleMutants, reports.AllMutants),
		oneOf("--cluster", clusters.Name(o.Cluster), clusters.Names...),
		oneOf("--cni", packets.Plugin(o.CNI), packets.Cilium, packets.NoPlugin),
	}
	for i, minor := range o.Kubernetes {
		o.Kubernetes[i] = strings.TrimPrefix(strings.TrimSpace(minor), "v")
	}
	o.Kubernetes = slices.Compact(slices.Sorted(slices.Values(o.Kubernetes)))
	switch {
	case o.Jobs < 0:
		faults = append(faults, errors.New("--jobs cannot be negative\n  give 1 or more"))
	case o.MinScore != nil && !(*o.MinScore >= 0 && *o.MinScore <= 100):
		faults = append(faults, errors.New("--min-score is a percentage\n  give a number from 0 to 100"))
	case o.MinScore != nil && o.Mutants == reports.NoMutants:
		faults = append(faults, errors.New("--min-score needs mutants to score\n  leave out --mutants none"))
	}
	if p.store, err = components.NewStore(o.Assets, o.Progress); err != nil {
		return err
	}
	p.kind, err = kind.ReadSettings(cmp.Or(o.Kind, os.Getenv("TEETH_KIND")))
	p.kind.Keep = o.Keep
	return errors.Join(append(faults, err, p.settleVersions())...)
}

func oneOf[T ~string](flag string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	var known []string
	for _, choice := range choices {
		known = append(known, string(choice))
	}
	return fmt.Errorf("%s cannot be %q\n  use one of: %s", flag, value, strings.Join(known, ", "))
}

func (p *Plan) add(s *suite) error {
	if i := slices.IndexFunc(p.suites, func(other *suite) bool { return other.name == s.name }); i >= 0 {
		return s.root.Get("name").Errorf("give each suite a name of its own",
			"the suite in %s is named %q too", p.suites[i].root.File().Shown, s.name)
	}
	p.suites = append(p.suites, s)
	return nil
}

func (p *Plan) checkValues() error {
	declared := source.Values{}
	for _, s := range p.suites {
		maps.Copy(declared, s.values)
	}
	for _, key := range slices.Sorted(maps.Keys(p.options.Values)) {
		if declared[key] == nil {
			return fmt.Errorf("--set %s: no suite has that under `values`\n  %s", key, source.Choose(key, slices.Sorted(maps.Keys(declared))))
		}
	}
	return nil
}

// Outlines lists each suite's cases and the mutants that Run would try.
func (p *Plan) Outlines() []reports.Outline {
	var outlines []reports.Outline
	for _, s := range p.suites {
		o := reports.Outline{Name: s.name, Description: s.description, Folder: s.shown, Rules: s.rules, Proves: map[string][]string{}, Mutants: []reports.Mutant{}}
		for _, c := range s.cases {
			o.Cases = append(o.Cases, c.Name)
			for _, id := range c.Proves {
				o.Proves[id] = append(o.Proves[id], c.Name)
			}
		}
		scrubber := s.scrubber()
		for _, c := range s.candidates(p.options.Mutants) {
			o.Mutants = append(o.Mutants, scrubber.mutant(c.Mutant))
		}
		outlines = append(outlines, o)
	}
	return outlines
}
