package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Live names a running cluster, and where on it cases may be judged.
type Live struct {
	// Context is one of Kubeconfig, which is by default what KUBECONFIG names or ~/.kube/config.
	Context, Kubeconfig string
	// Namespaces are each NAME, or SUITES=CLUSTERS where the cluster's has another name than the suite's.
	Namespaces []string
	// Bases are files of objects that the cluster admits, to start from in the place of the suite's own of the same kind.
	Bases []string
	// ProbeImage is the image of probe pods. Without one, network cases are skipped.
	ProbeImage string
}

// Certification is a plan's suites, to be put to the policies that a live cluster already has.
type Certification struct {
	plan   *Plan
	target Live
	config *rest.Config
	bases  []*source.Node
	// used lists the namespaces of all the suites.
	used []string
}

// Against finds every fault that needs no cluster to be seen.
func (p *Plan) Against(target Live) (c *Certification, err error) {
	c = &Certification{plan: p, target: target}
	if target.Context == "" {
		return nil, errors.New("a live cluster must be named\n  give --context NAME; the current context is never used")
	}
	for _, s := range p.suites {
		c.used = append(c.used, s.namespaces()...)
	}
	for _, entry := range target.Namespaces {
		from, to, mapped := strings.Cut(entry, "=")
		if mapped && !slices.Contains(c.used, from) {
			return nil, fmt.Errorf("--namespace %s: no suite uses %q\n  %s", entry, from, source.Choose(from, slices.Compact(slices.Sorted(slices.Values(c.used)))))
		}
		if !mapped {
			to = from
		}
		if len(validation.IsDNS1123Label(to)) > 0 {
			return nil, fmt.Errorf("--namespace: %q cannot be a namespace\n  give NAME, or SUITES=CLUSTERS", to)
		}
	}
	for _, file := range target.Bases {
		at, err := onDisk(file)
		if err != nil {
			return nil, err
		}
		objects, err := newFolder(at).objects(source.FromValue(at.file))
		if err != nil {
			return nil, fmt.Errorf("--base %s: %w", file, err)
		}
		c.bases = append(c.bases, objects...)
	}
	if c.config, err = live.Context(target.Kubeconfig, target.Context); err != nil {
		return nil, err
	}
	return c, nil
}

func (p *part) concernsLive() bool { return len(p.stages) > 0 && p.is(view{}) }

func (s *suite) namespaces() (names []string) {
	for _, part := range s.parts {
		if certifier, ok := part.judge.(cases.Certifier); ok && part.concernsLive() {
			names = append(names, certifier.Namespaces()...)
		}
	}
	return names
}

func (c *Certification) connect(ctx context.Context) (*live.Cluster, error) {
	cluster, err := live.Connect(ctx, c.config)
	if err != nil {
		return nil, fmt.Errorf("reaching %s: %w", c.target.Context, err)
	}
	cluster.ProbeImage, cluster.Bases = c.target.ProbeImage, c.bases
	return cluster, nil
}

func (c *Certification) site(cluster *live.Cluster, s *suite) live.Site {
	return cluster.Site(c.target.Namespaces, s.namespaces(), c.used)
}

// Intent says what Run would create, and which rights it needs. It only reads.
func (c *Certification) Intent(ctx context.Context) (*reports.Intent, error) {
	cluster, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	intent := cluster.SurveyIntent()
	for _, s := range c.plan.suites {
		for _, part := range s.parts {
			if certifier, ok := part.judge.(cases.Certifier); ok && part.concernsLive() {
				intent.Add(certifier.Intends(c.site(cluster, s)))
			}
			if copier, ok := part.judge.(cases.Copier); ok && part.concernsLive() && c.plan.options.Mutants != reports.NoMutants {
				intent.Add(copier.IntendsCopy(ctx, c.site(cluster, s)))
			}
		}
	}
	told := &reports.Intent{Creates: intent.Creates}
	for _, role := range intent.Roles() {
		told.Roles += "---\n" + role.YAML()
	}
	told.Missing, err = cluster.Missing(ctx, intent)
	return told, err
}

// Run certifies the cluster. However it ends, it deletes what it created there, and nothing else.
func (c *Certification) Run(ctx context.Context) *reports.Evidence {
	evidence := c.plan.Pending()
	evidence.Live = &reports.Live{Context: c.target.Context, Namespaces: c.target.Namespaces}
	cluster, err := c.connect(ctx)
	if err != nil {
		evidence.Reason = err.Error()
		return evidence
	}
	fleet := c.plan.fleet(c.plan.twinVersion(cluster.Kubernetes))
	defer fleet.Close()
	faults := []error{permitted(ctx, cluster, cluster.SurveyIntent())}
	if faults[0] == nil {
		evidence.Live.Concerns, faults[0] = cluster.Survey(ctx)
	}
	for _, s := range c.plan.suites {
		v := &certifier{prover: newProver(s, fleet, c.plan.options), on: c.site(cluster, s)}
		v.live = evidence.Live
		evidence.Suites, faults = append(evidence.Suites, v.certify(ctx)), append(faults, v.faults...)
		for _, concern := range v.concerns {
			if !slices.Contains(evidence.Live.Concerns, concern) {
				evidence.Live.Concerns = append(evidence.Live.Concerns, concern)
			}
		}
	}
	conclude(ctx, evidence)
	if err := errors.Join(faults...); err != nil {
		evidence.Result, evidence.Reason = reports.Worst(evidence.Result, reports.Incomplete), strings.TrimSpace(evidence.Reason+"\n"+err.Error())
	}
	return evidence
}

func permitted(ctx context.Context, cluster *live.Cluster, intent live.Intent) error {
	missing, err := cluster.Missing(ctx, intent)
	if len(missing) > 0 {
		return fmt.Errorf("the context's user may not %s; --plan prints the roles that it needs", strings.Join(missing, ", "))
	}
	return err
}

// certifier puts one suite to a live cluster.
type certifier struct {
	*prover
	on       live.Site
	concerns []proof.Concern
	// faults are those that belong to no case.
	faults []error
}

func (v *certifier) certify(ctx context.Context) reports.Suite {
	defer v.bench.close()
	v.begin()
	v.options.Progress(fmt.Sprintf("%s: judging %d cases on the cluster", v.name, len(v.cases)))
	seen, copies := map[string]proof.Observation{}, map[*part]func(context.Context) (*cases.Twin, error){}
	for _, part := range v.parts {
		if len(part.stages) > 0 && !part.is(view{}) {
			v.notObserved("cases with `alone`, `phase` or `after` were left out, for a live cluster has its policies as they are")
		}
		if !part.concernsLive() {
			continue
		}
		certificate := v.judge(ctx, part)
		for _, o := range certificate.Observations {
			seen[o.Case] = o
		}
		for _, gap := range certificate.NotObserved {
			v.notObserved("%s", gap)
		}
		v.concerns, copies[part] = append(v.concerns, certificate.Concerns...), certificate.Copy
	}
	for _, c := range v.cases {
		if why, skipped := v.skips[c.Name]; skipped {
			seen[c.Name] = proof.Observation{Status: proof.Skipped, Detail: why}
		}
		if o, concerned := seen[c.Name]; concerned {
			v.record(c, o, clusters.Existing)
		}
	}
	v.describeInputs()
	v.entry.Cluster, v.entry.Kubernetes = string(clusters.Existing), v.on.Kubernetes
	v.entry.Components = []reports.Component{{Name: "kube-apiserver", Version: v.on.Kubernetes}}
	if v.mayMutate() {
		v.notObserved("the suite's sabotages are of its own policies, and were not tried")
		for _, part := range v.parts {
			if copies[part] != nil {
				v.mutateTwin(ctx, part, copies[part])
			}
		}
	}
	return v.end()
}

// judge puts one kind of case to the cluster, and takes away what that made.
func (v *certifier) judge(ctx context.Context, part *part) (certificate cases.Certificate) {
	err := error(&cases.Skip{Reason: fmt.Sprintf("%s cases ask nothing of a live cluster; prove them with `teeth run`", part.kind.Name)})
	if judge, ok := part.judge.(cases.Certifier); ok {
		if err = cmp.Or(ctx.Err(), permitted(ctx, v.on.Cluster, judge.Intends(v.on))); err == nil {
			certificate, err = judge.Certify(ctx, v.on, v.bench.fleet)
		}
		v.faults = append(v.faults, v.on.Clean(ctx))
	}
	if err == nil {
		return certificate
	}
	certificate = cases.Certificate{}
	for _, stage := range part.stages {
		certificate.Observations = append(certificate.Observations, observations(stage, cases.Outcome{Err: err})...)
	}
	return certificate
}
