package release

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// binding is a case with its names found in one variant of its workflow.
type binding struct {
	*releaseCase
	// graph is nil if the variant has deleted the workflow.
	graph *workflow.Workflow
	roles map[proof.JobRole][]*workflow.Job
	// lost are the names that this variant has no job for.
	lost []*source.Node
}

func paths(jobs []*workflow.Job) (all []string) {
	for _, job := range jobs {
		all = append(all, job.Path)
	}
	return all
}

func (c *releaseCase) bind(w *workflow.Workflow) *binding {
	b := &binding{releaseCase: c, graph: w}
	b.roles = map[proof.JobRole][]*workflow.Job{proof.Fence: b.jobs(c.fences), proof.Required: b.jobs(c.required), proof.Protected: b.jobs(c.protects)}
	b.lost = slices.DeleteFunc(c.named(), func(name *source.Node) bool { return w.Job(name.Text()) != nil })
	return b
}

func (b *binding) jobs(names []*source.Node) (jobs []*workflow.Job) {
	for _, name := range names {
		if job := b.graph.Job(name.Text()); job != nil && !slices.Contains(jobs, job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// gone says what the case is about and this variant lacks, if anything.
func (b *binding) gone() string {
	switch {
	case b.graph == nil:
		return "the workflow is gone"
	case len(b.lost) > 0:
		return "`" + b.lost[0].Text() + "` is gone"
	}
	return ""
}

// rebind finds the case's names in a variant.
func (b *binding) rebind(in *repository) *binding {
	for _, w := range in.workflows {
		if w.Name == b.graph.Name {
			return b.bind(w)
		}
	}
	return b.bind(nil)
}

// locate finds the one workflow that the case is about, and checks every name in the case against it.
func (c *releaseCase) locate(in *repository) (*binding, error) {
	var candidates []*binding
	var files []string
	for _, w := range in.workflows {
		files = append(files, w.Name)
		if wanted := path.Clean(c.workflow.Text()); c.workflow == nil || wanted == w.Name || wanted == path.Base(w.Name) {
			candidates = append(candidates, c.bind(w))
		}
	}
	switch {
	case len(files) == 0:
		return nil, c.body.Errorf("list one, as in `policies: [.github/workflows/ci.yml]`", "there is no workflow among the policies")
	case len(candidates) == 0:
		return nil, c.workflow.Errorf(source.Choose(c.workflow.Text(), files), "%s is not among the policies", c.workflow.Text())
	}
	// The fewest names lost wins, and then a workflow that the case's events start.
	order := func(a, b *binding) int { return cmp.Or(len(a.lost)-len(b.lost), a.missedEvents()-b.missedEvents()) }
	slices.SortStableFunc(candidates, order)
	b := candidates[0]
	if len(b.lost) > 0 {
		name := b.lost[0]
		cure := source.Choose(name.Text(), paths(b.graph.All()))
		if i := slices.IndexFunc(in.workflows, func(w *workflow.Workflow) bool { return w.Job(name.Text()) != nil }); i >= 0 {
			cure = "it is in " + files[i] + "; write a case for each workflow, and name a called job as caller/" + name.Text()
		}
		return nil, name.Errorf(cure, "%s has no job %q", b.graph.Name, name.Text())
	}
	if len(candidates) > 1 && order(b, candidates[1]) == 0 {
		return nil, c.body.Errorf("add `workflow: "+b.graph.Name+"`", "both %s and %s have these jobs", b.graph.Name, candidates[1].graph.Name)
	}
	return b, b.check(in)
}

func (b *binding) missedEvents() (missed int) {
	for _, o := range b.occasions() {
		if !b.graph.On(o.event) {
			missed++
		}
	}
	return missed
}

func (b *binding) check(in *repository) error {
	guarded := workflow.Upstream(b.roles[proof.Fence]...)
	for _, name := range b.maySkip {
		if !guarded[b.graph.Job(name.Text())] {
			return name.Errorf("add it to `fences`, or take it out of `maySkip`", "`%s` is no fence, and no fence needs it", name.Text())
		}
	}
	for _, name := range b.protects {
		if slices.Contains(b.roles[proof.Fence], b.graph.Job(name.Text())) {
			return name.Errorf("keep it under one of the two", "`%s` is both a fence and protected", name.Text())
		}
	}
	for _, name := range b.mayFail {
		if found, known := b.tolerated(name.Text()); len(found) == 0 {
			return name.Errorf(source.Choose(name.Text(), known), "%q is no step or job of a fence that has `continue-on-error`", name.Text())
		}
	}
	for _, o := range b.given.outputs {
		if err := o.check(b.graph); err != nil {
			return err
		}
	}
	if !b.isGate && b.Expect != proof.Matches && len(b.required) == 0 && b.fetch == "" && !in.settings.KnowsRules {
		return b.body.Errorf("add `required: [all-green]`, or expect `matches`", "nothing says which checks the merge waits for")
	}
	return nil
}

// tolerated returns the steps and the keys of jobs that an entry of `mayFail` names, and the names that there are.
func (b *binding) tolerated(name string) (found []*source.Node, known []string) {
	guarded := workflow.Upstream(b.roles[proof.Fence]...)
	for _, job := range b.graph.All() {
		if !guarded[job] {
			continue
		}
		if job.ContinueOnError != nil {
			if known = append(known, job.Path); strings.EqualFold(name, job.Path) {
				found = append(found, job.Key)
			}
		}
		for _, step := range job.Steps {
			if step.ContinueOnError == nil {
				continue
			}
			known = append(known, job.Path+"/"+step.Name())
			for _, own := range []string{step.ID, step.Name()} {
				if slices.Contains([]string{own, job.Path + "/" + own, job.Path + "." + own}, name) {
					found = append(found, step.Node)
				}
			}
		}
	}
	return found, known
}
