package release

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/simulation"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// given is what a case fixes of the things that the model cannot know.
type given struct {
	event, ref, plan string
	// paths are the changed files.
	paths []string
	// values maps the names of unknown values to what they are.
	values  map[string]expression.Value
	outputs []output
}

// output is one of a job, or of a step if step is set.
type output struct {
	at              *source.Node
	job, step, name string
}

// outputName takes job.name, needs.job.outputs.name and job.step.name alike.
var outputName = regexp.MustCompile(`^(?:needs\.|jobs\.)?([\w/-]+?)(?:\.outputs|(?:\.steps)?\.([\w-]+?)(?:\.outputs)?)??\.([\w-]+)$`)

func readGiven(gate source.Reader) given {
	r := gate.Enter(gate.Node.Get("given"), "`given`", "event", "ref", "outputs", "vars", "inputs", "paths", "plan", "context")
	events := append(slices.Sorted(maps.Keys(actionlint.AllWebhookTypes)), "schedule", "workflow_call")
	g := given{
		event: source.Choice(r, "event", events...), ref: r.Text("ref"), paths: r.Texts("paths"),
		plan: source.Choice(r, "plan", "free", "pro", "team", "enterprise"), values: map[string]expression.Value{},
	}
	if g.ref != "" && !strings.HasPrefix(g.ref, "refs/") {
		g.ref = workflow.Heads + g.ref
	}
	for _, key := range []string{"outputs", "vars", "inputs", "context"} {
		leaves(r.Map(key), "", func(name string, f source.Field) {
			value, text := workflow.Literal(f.Value), expression.String(f.Value.Text())
			if f.Value.Shape == source.List {
				text = expression.String(f.Value.Compact())
			}
			switch match := outputName.FindStringSubmatch(name); {
			case key == "context":
				g.values[name] = value
			case key == "inputs":
				g.values[key+"."+name] = value
			case key == "vars":
				g.values[key+"."+name] = text
			case match == nil:
				r.Fail(f.Key.Errorf("write it like `outputs: {changes.code: 'true'}`", "%q does not name a job and one of its outputs", name))
			default:
				g.outputs = append(g.outputs, output{f.Key, match[1], match[2], match[3]})
				g.values[strings.TrimSuffix(match[1]+"."+match[2], ".")+".outputs."+match[3]] = text
			}
		})
	}
	return g
}

// leaves visits what is not a map, under its keys joined by dots and in lower case.
func leaves(fields []source.Field, prefix string, visit func(name string, f source.Field)) {
	for _, f := range fields {
		if name := prefix + strings.ToLower(f.Key.Text()); f.Value.Shape == source.Map {
			leaves(f.Value.Fields, name+".", visit)
		} else {
			visit(name, f)
		}
	}
}

// check refuses an output that the workflow does not have.
func (o output) check(w *workflow.Workflow) error {
	job := w.Job(o.job)
	if job == nil {
		return o.at.Errorf(source.Choose(o.job, paths(w.All())), "%s has no job %q", w.Name, o.job)
	}
	wanted, what, outputs := o.name, "output", job.Node.Get("outputs")
	if job.Calls != nil {
		outputs = job.Calls.Outputs.Node
	}
	var known []string
	for _, f := range outputs.Entries() {
		known = append(known, strings.ToLower(f.Key.Text()))
	}
	if o.step != "" {
		wanted, what, known = o.step, "step", nil
		for _, step := range job.Steps {
			known = append(known, strings.TrimPrefix(step.Path(), strings.ToLower(job.Path)+"."))
		}
	}
	if remote := job.Uses != "" && job.Calls == nil; !remote && !slices.Contains(known, wanted) {
		return o.at.Errorf(source.Choose(wanted, known), "%s has no %s %q", job, what, wanted)
	}
	return nil
}

// cure is what to put under `given` to fix an unknown value.
func cure(u expression.Unknown) string {
	name, example := u.Name, "…"
	if strings.Contains(u.Label, ".outputs.") && !strings.Contains(u.Label, " ") {
		name = u.Label
	} else if inner := partName.FindStringSubmatch(name); inner != nil {
		return cure(expression.Unknown{Name: inner[1]})
	}
	if len(u.Among) > 0 {
		example = strings.Join(u.Among[:min(len(u.Among), 3)], " or ")
	}
	head, rest, _ := strings.Cut(name, ".")
	switch {
	case name == simulation.RefName:
		return fmt.Sprintf("`ref: %s`", example)
	case head == "vars":
		return fmt.Sprintf("`vars: {%s: %s}`", strings.ToUpper(rest), example)
	case head == "inputs":
		return fmt.Sprintf("`inputs: {%s: %s}`", rest, example)
	case strings.Contains(name, ".outputs."):
		return fmt.Sprintf("`outputs: {%s: %s}`", strings.Replace(name, ".outputs.", ".", 1), example)
	}
	return fmt.Sprintf("`context: {%s: %s}`", name, example)
}

// partName finds the first unknown value in the name of a text that is made of several.
var partName = regexp.MustCompile(`<([^<>]+)>`)
