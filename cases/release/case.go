package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/release/workflow"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// releaseCase is a gate or a scenario as written. It names jobs; a binding finds them.
type releaseCase struct {
	proof.Case
	isGate bool
	// body is the value of the verb.
	body, workflow                               *source.Node
	fences, required, protects, maySkip, mayFail []*source.Node
	// results and then map a scenario's jobs to how they are made to end, and to how they must.
	results, then      []source.Field
	environment, fetch string
	given              given
}

var (
	gateKeys     = []string{"fences", "required", "protects", "maySkip", "mayFail", "environment", "workflow", "fetch", "given"}
	scenarioKeys = []string{"results", "then", "required", "workflow", "fetch", "given"}
	repositoryID = regexp.MustCompile(`^[\w-]+/\.?[\w-][\w.-]*$`)
)

func (j *judge) Add(common proof.Case, verb string, row source.Reader) {
	c := &releaseCase{Case: common, isGate: verb == "gate", body: row.Node.Get(verb)}
	keys, verdicts := scenarioKeys, scenarioVerdicts
	if c.isGate {
		keys, verdicts = gateKeys, gateVerdicts
	}
	source.Choice(row, "expect", verdicts...)
	r := row.Enter(c.body, "a `"+verb+"`", keys...)
	c.fences, c.required, c.protects = r.Words("fences"), r.Words("required"), r.Words("protects")
	c.maySkip, c.mayFail = r.Words("maySkip"), r.Words("mayFail")
	c.results, c.then = readResults(r, "results"), readResults(r, "then")
	c.environment, c.fetch, c.given = r.Text("environment"), r.Text("fetch"), readGiven(r)
	if r.Text("workflow") != "" {
		c.workflow = r.Node.Get("workflow")
	}
	if r.Err() == nil {
		r.Fail(c.check(r))
	}
	j.cases = append(j.cases, c)
}

func (c *releaseCase) check(r source.Reader) error {
	switch {
	case c.fetch != "" && !repositoryID.MatchString(c.fetch):
		return r.Key("fetch").Errorf("write it like `fetch: owner/name`", "%q names no repository", c.fetch)
	case c.isGate && len(c.fences) == 0:
		return c.body.Errorf("add `fences: [lint, tests]`", "a gate without fences could prove nothing")
	case c.isGate && len(c.required)+len(c.protects) == 0:
		return c.body.Errorf("add `required: [all-green]`, `protects: [release]` or both", "this gate guards nothing")
	case c.environment != "" && len(c.protects) == 0:
		return r.Key("environment").Errorf("add `protects: [release]`", "`environment` is that of the protected jobs, and there are none")
	case c.Expect == proof.Matches && len(c.then) == 0:
		return c.body.Errorf("add `then: {release: skipped}`", "this scenario asserts nothing")
	case c.Expect == proof.Matches && len(c.required) > 0:
		return r.Key("required").Errorf("expect `blocked` or `merges`, or remove it", "`matches` says nothing of the merge")
	}
	return nil
}

func readResults(r source.Reader, key string) []source.Field {
	fields := r.Map(key)
	var jobs []string
	for _, f := range fields {
		jobs = append(jobs, f.Key.Text())
	}
	results := r.Enter(r.Node.Get(key), "`"+key+"`", jobs...)
	for _, job := range jobs {
		source.Choice(results, job, proof.JobSuccess, proof.JobFailure, proof.JobCancelled, proof.JobSkipped)
	}
	return fields
}

// named returns each place where the case names a job.
func (c *releaseCase) named() []*source.Node {
	names := slices.Concat(c.fences, c.required, c.protects, c.maySkip)
	for _, f := range slices.Concat(c.results, c.then) {
		names = append(names, f.Key)
	}
	return names
}

func (c *releaseCase) remote() remote {
	if branch, isBranch := strings.CutPrefix(c.given.ref, workflow.Heads); isBranch {
		return remote{c.fetch, branch}
	}
	return remote{repository: c.fetch}
}
