package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// GitHub's limit on nested calls, and a bound on the jobs that they multiply into.
const (
	mostLevels = 10
	mostJobs   = 5000
)

// Finder returns the local workflow that a job of the file names under `uses`.
type Finder func(caller File, uses *source.Node) (File, error)

// Loader reads workflows, and lints each document once. The zero value is ready.
type Loader struct {
	linted map[*source.Node]linted
}

// Load reads a workflow. Its errors have a line and a cure.
func (l *Loader) Load(file File, find Finder) (*Workflow, error) {
	r := reader{loader: l, find: find}
	w := r.workflow(file, nil)
	return w, r.err
}

// reader keeps the first fault.
type reader struct {
	loader *Loader
	find   Finder
	jobs   int
	err    error
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) workflow(file File, caller *Job) *Workflow {
	report := r.loader.lint(file.Root)
	if r.fail(report.err); r.err != nil {
		return nil
	}
	w := &Workflow{File: file, Caller: caller, Env: r.tree(file.Root.Get("env")), Lints: report.notes}
	call := file.Root.Get("on", "workflow_call")
	w.Defaults, w.Outputs = r.tree(column(call.Get("inputs"), "default")), r.tree(column(call.Get("outputs"), "value"))
	for _, f := range file.Root.Get("jobs").Entries() {
		r.job(w, f)
	}
	return w
}

// column maps each key of n to what its value has under key.
func column(n *source.Node, key string) *source.Node {
	picked := &source.Node{Shape: source.Map}
	for _, f := range n.Entries() {
		if value := f.Value.Get(key); value != nil {
			picked.Fields = append(picked.Fields, source.Field{Key: f.Key, Value: value})
		}
	}
	return picked
}

// Words returns a list's items, or the single value that stands for a list of one.
func Words(n *source.Node) []*source.Node {
	if n.Text() != "" {
		return []*source.Node{n}
	}
	return n.Elements()
}

// job adds a job after those that it needs. Linting has ruled out cycles and unknown ids.
func (r *reader) job(w *Workflow, f source.Field) *Job {
	if job := w.Job(f.Key.Text()); job != nil {
		return job
	}
	n := f.Value
	job := &Job{
		ID: f.Key.Text(), Path: f.Key.Text(), Workflow: w, Key: f.Key, Node: n, Uses: n.Get("uses").Text(),
		If: r.template(n.Get("if"), expression.ParseCondition), Name: r.tree(n.Get("name")), ContinueOnError: r.tree(n.Get("continue-on-error")),
		Matrix: r.tree(n.Get("strategy", "matrix")), FailFast: r.tree(n.Get("strategy", "fail-fast")), RunsOn: r.tree(n.Get("runs-on")),
		Env: r.tree(n.Get("env")), Outputs: r.tree(n.Get("outputs")), With: r.tree(n.Get("with")),
		Environment: r.tree(cmp.Or(n.Get("environment", "name"), n.Get("environment"))),
	}
	if w.Caller != nil {
		job.Path = w.Caller.Path + "/" + job.ID
	}
	all := w.Root.Get("jobs").Entries()
	for _, id := range Words(n.Get("needs")) {
		i := slices.IndexFunc(all, func(other source.Field) bool { return strings.EqualFold(other.Key.Text(), id.Text()) })
		if need := r.job(w, all[i]); !slices.Contains(job.Needs, need) {
			job.Needs = append(job.Needs, need)
		}
	}
	job.Index, w.Jobs = len(w.Jobs), append(w.Jobs, job)
	for i, step := range n.Get("steps").Elements() {
		job.Steps = append(job.Steps, r.step(job, i, step))
	}
	if r.jobs++; r.jobs > mostJobs {
		r.fail(f.Key.Errorf("call fewer workflows", "the workflow has more than %d jobs with all that it calls", mostJobs))
	}
	if strings.HasPrefix(job.Uses, "./") && r.err == nil {
		r.call(job)
	}
	return job
}

func (r *reader) step(job *Job, index int, n *source.Node) *Step {
	action, _, _ := strings.Cut(strings.ToLower(n.Get("uses").Text()), "@")
	shell := cmp.Or(n.Get("shell"), job.Node.Get("defaults", "run", "shell"), job.Workflow.Root.Get("defaults", "run", "shell"))
	return &Step{
		Job: job, Index: index, Node: n, ID: n.Get("id").Text(), Action: action, Shell: shell.Text(),
		If: r.template(n.Get("if"), expression.ParseCondition), Run: r.template(n.Get("run"), expression.Parse),
		With: r.tree(n.Get("with")), Env: r.tree(n.Get("env")), ContinueOnError: r.tree(n.Get("continue-on-error")),
	}
}

func (r *reader) call(job *Job) {
	uses := job.Node.Get("uses")
	file, err := r.find(job.Workflow.File, uses)
	if r.fail(err); err != nil {
		return
	}
	levels := 1
	for caller := job; caller != nil; caller = caller.Workflow.Caller {
		if levels++; caller.Workflow.Root == file.Root || levels > mostLevels {
			r.fail(uses.Errorf("break the chain of calls", "%s ends up calling itself, or is nested more than %d deep", job.Uses, mostLevels))
			return
		}
	}
	if job.Calls = r.workflow(file, job); job.Calls == nil {
		return
	}
	if !job.Calls.On("workflow_call") {
		r.fail(uses.Errorf("add `workflow_call` to its `on`", "%s cannot be called", job.Uses))
	}
	var declared []string
	given := map[string]bool{}
	for _, f := range job.Node.Get("with").Entries() {
		given[strings.ToLower(f.Key.Text())] = true
	}
	for _, f := range file.Root.Get("on", "workflow_call", "inputs").Entries() {
		name := strings.ToLower(f.Key.Text())
		if declared = append(declared, name); f.Value.Get("required").Text() == "true" && f.Value.Get("default") == nil && !given[name] {
			r.fail(uses.Errorf("add it under `with`", "%s requires the input %q", job.Uses, name))
		}
	}
	for _, f := range job.Node.Get("with").Entries() {
		if name := f.Key.Text(); !slices.Contains(declared, strings.ToLower(name)) {
			r.fail(f.Key.Errorf(source.Choose(name, declared), "%s has no input %q", job.Uses, name))
		}
	}
}

func (r *reader) template(n *source.Node, parse func(string) (*expression.Template, error)) *expression.Template {
	if n.Text() == "" {
		return nil
	}
	t, err := parse(n.Text())
	if err != nil {
		r.fail(n.Errorf(expressionCure, "%v", err))
	}
	return t
}

func (r *reader) tree(n *source.Node) *Tree {
	if n == nil {
		return nil
	}
	t := &Tree{Node: n}
	switch {
	case n.Shape != source.Scalar:
		for _, f := range n.Fields {
			t.children = append(t.children, r.tree(f.Value))
		}
		for _, item := range n.Items {
			t.children = append(t.children, r.tree(item))
		}
	case strings.Contains(n.Text(), "${{"):
		t.template = r.template(n, expression.Parse)
	default:
		t.literal = Literal(n)
	}
	return t
}
