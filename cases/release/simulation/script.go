package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/expression"
	"github.com/proof-of-teeth/teeth/cases/release/shell"
	"github.com/proof-of-teeth/teeth/cases/release/workflow"
)

// invocation is a script with its environment.
type invocation struct {
	script      *shell.Script
	environment string
}

var (
	setsValues = regexp.MustCompile(`GITHUB_OUTPUT|GITHUB_ENV|::set-output`)
	// errands are the programs that take results elsewhere, and decide nothing.
	errands = []string{"curl", "wget", "gh", "git", "date", "ls", "mkdir", "cd", "pwd", "env"}
)

// script plays a `run` step. One that decides about results is interpreted for
// every value that it can tell apart; any other only as far as it needs nothing unknown.
func (r *runner) script(step *workflow.Step) effect {
	green, handed := r.simulator.Green[r.Job], step.Handed()
	reacts := handed || step.Guarded() || !green && r.Job.Watches() || green && r.upset != no && r.readsSteps(step)
	if green && !reacts && !setsValues.MatchString(step.Run.Source) {
		return r.unread(step)
	}
	text, err := r.scope.Value(step.Run)
	if err != nil {
		return effect{fails: yes}
	}
	c := &command{runner: r, step: step, text: text, settled: map[string]string{}}
	c.prepare()
	if open, vague := c.settle(reacts); open != nil {
		return r.waiting(open)
	} else if vague {
		return r.unread(step)
	}
	result := c.run()
	result.Obstacle = cmp.Or(result.Obstacle, c.obstacle)
	foreign := slices.DeleteFunc(slices.Clone(result.Programs), func(name string) bool { return slices.Contains(errands, name) })
	switch {
	case result.Obstacle != "" && reacts && (handed || c.script.Fails || step.Guarded() || strings.Contains(c.script.Logic, "exit")):
		return r.unsure(step, result.Obstacle)
	case result.Obstacle != "":
		r.simulator.assume(step.Node.Position(), step.String()+" is assumed to succeed: "+result.Obstacle)
		return r.unread(step)
	case result.Failed:
		return c.effect(result, r.unlessGreen())
	case len(foreign) > 0 && handed:
		return r.unsure(step, "it hands results to `"+foreign[0]+"`, which is not run")
	case len(result.Programs) > 0 && !green:
		r.simulator.assume(step.Node.Position(), "`"+result.Programs[0]+"` in "+step.String()+" is assumed to succeed")
	}
	// What it wrote may hang on how a program ended.
	if len(result.Programs) > 0 {
		return r.unread(step)
	}
	return c.effect(result, no)
}

func (r *runner) readsSteps(step *workflow.Step) bool {
	steps := func(path string) bool { return strings.HasPrefix(path, "steps") }
	return step.If.Looks(steps) || step.Run.Looks(steps) || step.Env.Looks(steps)
}

// command is a step's script and environment, with placeholders for what is not known.
type command struct {
	*runner
	step *workflow.Step
	text value
	// settled maps the names of unknown values to the texts that they are tried as.
	settled map[string]string

	script      *shell.Script
	environment []string
	gaps        []gap
	// obstacle says why the texts that are tried may not stand for all others.
	obstacle string
}

// gap is a value that is not known, in the script or in the variable of that name.
type gap struct {
	value                 value
	placeholder, variable string
	inJSON                bool
}

func (c *command) render(v value, variable string) string {
	return c.Render(v, func(part value, inJSON bool) string {
		if u, unknown := part.(expression.Unknown); unknown {
			if text, settled := c.settled[u.Name]; settled {
				return text
			}
		}
		c.gaps = append(c.gaps, gap{part, fmt.Sprintf("%s%d_", shell.Placeholder, len(c.gaps)), variable, inJSON})
		return c.gaps[len(c.gaps)-1].placeholder
	})
}

func (c *command) prepare() {
	c.gaps, c.environment = nil, nil
	key := [2]string{c.render(c.text, ""), c.shell()}
	if c.simulator.scripts[key] == nil {
		c.simulator.scripts[key] = shell.Parse(key[0], key[1])
	}
	c.script = c.simulator.scripts[key]
	for _, name := range c.env.Keys() {
		if c.script.Indirect || strings.Contains(key[0], name) {
			c.environment = append(c.environment, name+"="+c.render(c.env.Get(name), name))
		}
	}
	for _, name := range c.script.Variables {
		if v := c.variable(name); !slices.Contains(c.env.Keys(), name) && v != (expression.Null{}) {
			c.environment = append(c.environment, name+"="+c.render(v, name))
		}
	}
}

// variable is one that the workflow does not declare.
func (c *command) variable(name string) value {
	property, fromGitHub := strings.CutPrefix(name, "GITHUB_")
	switch {
	case shell.Provides(name):
		return expression.Null{}
	case name == "CI", name == "GITHUB_ACTIONS":
		return expression.String("true")
	case fromGitHub:
		return c.github(property)
	case strings.HasPrefix(name, "RUNNER_"), name == "HOME", name == "PATH":
		return expression.Unknown{Name: strings.ToLower(c.Job.Path + ".runner." + strings.TrimPrefix(name, "RUNNER_")), Type: expression.Text}
	}
	return c.env.Rest(name)
}

func (c *command) shell() string {
	if c.step.Shell != "" {
		return c.step.Shell
	}
	if c.Job.Node.Get("container") != nil {
		return "sh"
	}
	labels, _ := c.Job.RunsOn.Evaluate(c.scope)
	if strings.Contains(strings.ToLower(c.Render(expression.JSON{Of: labels}, func(value, bool) string { return "" })), "windows") {
		return "pwsh"
	}
	return ""
}

// settle fills in the gaps on which the script's way can depend. It returns the
// question that must be answered first or, unless thorough, whether there is such a gap.
func (c *command) settle(thorough bool) (open *expression.Question, vague bool) {
	logic, before := c.script.Logic, len(c.settled)
	for _, g := range c.gaps {
		mention := g.placeholder
		if g.variable != "" {
			mention = g.variable
		}
		waiting, isOpen := g.value.(expression.Open)
		switch {
		case !strings.Contains(logic, mention) && (g.variable == "" || !c.script.Indirect):
			continue
		case g.inJSON && c.isOutput(g) && !c.script.ReadsOutput(c.key(g)):
			continue
		case isOpen && (thorough || c.script.Branches):
			return waiting.Question, false
		case !c.script.Branches:
			continue
		case !thorough:
			return nil, true
		}
		u := g.value.(expression.Unknown)
		candidates, complete := c.script.Candidates(mention)
		switch v := c.Settle(u, candidates).(type) {
		case expression.Open:
			return v.Question, false
		case expression.String:
			c.settled[u.Name] = string(v)
			if _, other := c.Resolve(u).(expression.Unknown); other && !complete {
				c.obstacle = fmt.Sprintf("it matches %s against a pattern, and that value is not given", u)
			}
		}
	}
	if len(c.settled) > before {
		c.prepare()
	}
	return nil, false
}

// key is the one under which a gap stands in a JSON document.
func (c *command) key(g gap) string {
	before, _, _ := strings.Cut(c.script.Logic+strings.Join(c.environment, ""), `": "`+g.placeholder)
	return before[strings.LastIndexByte(before, '"')+1:]
}

// isOutput reports whether a gap in a JSON document is an output of a job that this one needs.
func (c *command) isOutput(g gap) bool {
	open, isOpen := g.value.(expression.Open)
	return (!isOpen || open.Among == nil) && slices.ContainsFunc(c.Job.Needs, func(need *workflow.Job) bool {
		return c.jobs[need.Index].outputs.Has(c.key(g))
	}) || c.workflow.Caller != nil && !isOpen
}

func (c *command) run() shell.Result {
	s, key := c.simulator, invocation{c.script, strings.Join(c.environment, "\x00")}
	if result, endless := s.endless[c.step]; endless {
		return result
	}
	result, known := s.results[key]
	if !known {
		result = c.script.Run(c.environment)
		if s.results[key] = result; result.Endless {
			s.endless[c.step] = result
		}
	}
	return result
}

// effect turns what the script wrote back into values.
func (c *command) effect(result shell.Result, fails truth) effect {
	values := func(written map[string]string, kind string) *expression.Object {
		object := &expression.Object{}
		for _, name := range slices.Sorted(maps.Keys(written)) {
			v := value(expression.String(written[name]))
			if strings.Contains(written[name], shell.Placeholder) {
				v = expression.Unknown{Name: c.step.Path() + kind, Type: expression.Text, Doubt: c.step.Handed()}.Property(name)
			}
			if i := slices.IndexFunc(c.gaps, func(g gap) bool { return g.placeholder == written[name] }); i >= 0 {
				v = c.StringOf(c.gaps[i].value)
			}
			object.Set(name, v)
		}
		return object
	}
	return effect{fails: fails, outputs: values(result.Outputs, ".outputs"), env: values(result.Env, ".env")}
}
