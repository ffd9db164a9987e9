// Package workflow reads a GitHub Actions workflow, with the local workflows
// that it calls, into a graph of jobs that remember their lines.
package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Is reports whether a document is meant as a workflow.
func Is(document *source.Node) bool {
	return document.Get("apiVersion") == nil && (document.Get("jobs") != nil || document.Get("on") != nil)
}

// File is a workflow's document, under the name by which others call it.
type File struct {
	Name string
	Root *source.Node
}

// Workflow is one use of a workflow file: each call of a file has its own.
type Workflow struct {
	File
	// Caller is the job that calls it, or nil.
	Caller *Job
	// Jobs come after those that they need.
	Jobs []*Job
	Env  *Tree
	// Defaults are those of a called workflow's inputs, and Outputs what it gives back.
	Defaults, Outputs *Tree
	// Lints are actionlint's remarks on what GitHub accepts all the same.
	Lints []proof.Note
}

// Job is one job. A matrix is still one.
type Job struct {
	ID string
	// Path is the id, after those of the jobs that call it: tests/unit.
	Path string
	// Index is its place among the workflow's Jobs.
	Index     int
	Workflow  *Workflow
	Key, Node *source.Node
	Needs     []*Job

	If                                      *expression.Template
	Name, Matrix, FailFast, ContinueOnError *Tree
	Env, Outputs, With, RunsOn, Environment *Tree
	Steps                                   []*Step
	// Uses names a reusable workflow, and Calls is that workflow if it is local.
	Uses  string
	Calls *Workflow
}

// Step is one step of a job.
type Step struct {
	Job   *Job
	Index int
	Node  *source.Node
	ID    string
	// Action is `uses` without its version, in lower case.
	Action, Shell              string
	If, Run                    *expression.Template
	With, Env, ContinueOnError *Tree
}

func (j *Job) String() string { return "`" + j.Path + "`" }

// At is where the job starts.
func (j *Job) At() source.Position { return j.Key.Position() }

// Name is what people call the step.
func (s *Step) Name() string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(s.Node.Get("run").Text()), "\n")
	return cmp.Or(s.Node.Get("name").Text(), s.ID, s.Node.Get("uses").Text(), firstLine)
}

// Path names the step in the names of unknown values: job.id, or job.number.
func (s *Step) Path() string {
	return strings.ToLower(s.Job.Path + "." + cmp.Or(s.ID, fmt.Sprint(s.Index+1)))
}

func (s *Step) String() string { return fmt.Sprintf("step %q of %s", s.Name(), s.Job) }

// All returns the jobs, each followed by those of the workflow that it calls.
func (w *Workflow) All() (all []*Job) {
	if w == nil {
		return nil
	}
	for _, job := range w.Jobs {
		all = append(append(all, job), job.Calls.All()...)
	}
	return all
}

// Job finds a job by its path, or returns nil. Ids compare without case.
func (w *Workflow) Job(path string) *Job {
	id, rest, nested := strings.Cut(path, "/")
	if w == nil {
		return nil
	}
	i := slices.IndexFunc(w.Jobs, func(job *Job) bool { return strings.EqualFold(job.ID, strings.TrimSpace(id)) })
	switch {
	case i < 0:
		return nil
	case nested:
		return w.Jobs[i].Calls.Job(rest)
	}
	return w.Jobs[i]
}

// Before returns the jobs that must have ended before j starts, without going further back.
func (j *Job) Before() []*Job {
	if caller := j.Workflow.Caller; caller != nil && len(j.Needs) == 0 {
		return caller.Before()
	}
	return j.Needs
}

// Upstream returns the jobs, the jobs inside them, and all on which any of those depend.
func Upstream(jobs ...*Job) map[*Job]bool {
	found := map[*Job]bool{}
	var visit func(*Job)
	visit = func(job *Job) {
		if found[job] {
			return
		}
		found[job] = true
		for _, other := range slices.Concat(job.Before(), job.Calls.All()) {
			visit(other)
		}
	}
	for _, job := range jobs {
		visit(job)
	}
	for _, job := range jobs {
		for caller := job.Workflow.Caller; caller != nil; caller = caller.Workflow.Caller {
			found[caller] = true
		}
	}
	return found
}
