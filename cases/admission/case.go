package admission

import (
	"errors"
	"regexp"
	"slices"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

type verb string

const (
	create verb = "create"
	update verb = "update"
	remove verb = "delete"
	get    verb = "get"
	// audit sends nothing: it asks what an engine's scan records of an object that exists.
	audit verb = "audit"
)

const scale = "scale"

// admissionCase is one row of a suite's table.
type admissionCase struct {
	proof.Case
	verb        verb
	subresource string
	as          identity
	// objects are what a create sends, and otherwise what exists beforehand. Each is one request.
	objects []*source.Node
	// given is more setup, for this case alone.
	given []*source.Node
	// written is the key under which the case names its objects, and named its value.
	written, named *source.Node
	// edits change what an update sends.
	edits []source.Edit
	// asWritten are the edits, also where a create has made them to its objects already.
	asWritten []source.Edit

	by      string
	message *regexp.Regexp
	tallies []tally
	// assertions hold the paths and values of `has`, and the paths of `lacks`.
	assertions []source.Edit
	// generation is set if the request is also made for real.
	generation *generation
	// metering is set if the request is repeated, and an engine's metrics are read.
	metering *metering
}

func (j *judge) Add(common proof.Case, written string, r source.Reader) {
	c := &admissionCase{
		Case:        common,
		verb:        verb(written),
		written:     r.Key(written),
		named:       r.Node.Get(written),
		subresource: source.Choice(r, "subresource", scale, "status", "ephemeralcontainers", "resize"),
		as:          readIdentity(r),
		edits:       r.Edits("set", "unset"),
		by:          r.Text("by"),
		message:     r.Pattern("message"),
		assertions:  r.Edits("has", "lacks"),
		tallies:     readTallies(r),
		given:       j.readGiven(r),
	}
	c.generation, c.metering = j.readGeneration(c, r), j.readMetering(r)
	c.asWritten = c.edits
	c.checkKeys(r)
	if names := j.policyNames(); c.by != "" && !slices.Contains(names, c.by) {
		r.Fail(r.Key("by").Errorf(source.Choose(c.by, names), "`by` names %q, which is not among the policies", c.by))
	}
	j.checkEngines(c, r)
	if r.Err() != nil {
		return
	}
	objects, err := j.suite.Objects(r.Node.Get(written))
	r.Fail(err)
	for _, object := range objects {
		c.objects = append(c.objects, world.Fresh(object))
		if c.verb != create && object.Ref().Name == "" {
			r.Fail(object.Errorf("add `metadata.name`", "an object to %s needs a name", c.verb))
		}
	}
	edited, err := c.edited()
	r.Fail(err)
	if c.verb == create {
		c.objects, c.edits = edited, nil
	}
	for _, object := range edited {
		j.suite.Conceal(object.Secrets()...)
	}
	j.cases = append(j.cases, c)
}

// checkKeys refuses keys that could have no effect, and so would check nothing.
func (c *admissionCase) checkKeys(r source.Reader) {
	only := func(allowed bool, where string, keys ...string) {
		for _, key := range keys {
			if r.Has(key) && !allowed {
				r.Fail(r.Key(key).Errorf("remove it, or change the case", "`%s` works only %s", key, where))
			}
		}
	}
	admitted := slices.Contains([]proof.Verdict{proof.Admitted, proof.Warned, proof.Audited, proof.Satisfied, proof.Exempt, proof.Spared}, c.Expect)
	only(c.verb == create || c.verb == update, "with create and update", "set", "unset")
	only(c.verb == update || c.verb == get, "with update and get", "subresource")
	only(c.Expect != proof.Admitted && c.Expect != proof.Invalid, "where a policy is expected to deny, warn or fail", "by")
	only(!admitted || effects[c.Expect] != "", "where a refusal or a warning is expected", "message")
	only(admitted && c.verb != remove && c.verb != audit, "where an object is expected to be admitted or read", "has", "lacks")
	only(c.Expect == proof.Violated || slices.Contains(objecting, effects[c.Expect]), "where a policy is expected to object", "violations")
	only(admitted, "where an object is expected to be admitted", "generates", "withholds")
	only(c.verb != audit, "where a request is sent", "as", "metrics")
	if slices.Contains(ruleVerdicts, c.Expect) {
		r.Require("by", "POLICY/RULE")
	} else if c.verb == audit && c.Expect != proof.Audited && c.Expect != proof.Admitted {
		r.Fail(r.Key("expect").Errorf("expect `audited`, or `admitted` where nothing is to be recorded", "an audit refuses nothing, so it cannot be %s", c.Expect))
	}
}

// checkEngines refuses a case that only an engine could judge, where there is none to.
func (j *judge) checkEngines(c *admissionCase, r source.Reader) {
	for _, p := range j.suite.Policies {
		if e := engineOf(p); e != nil && e.RuleVerdicts != nil && slices.Contains(ruleVerdicts, c.Expect) &&
			slices.Contains(namesOf(p), c.by) && !slices.Contains(e.RuleVerdicts(p), c.Expect) {
			r.Fail(r.Key("expect").Errorf("expect `violated` or `spared` of a policy that validates, and check a mutation with `has`",
				"%s does not tell whether %s is %s", e.Name, p.Ref(), c.Expect))
		}
	}
	named := slices.ContainsFunc(j.suite.Policies, func(p *source.Node) bool {
		return ownedByEngine(p) && (c.by == "" || slices.Contains(namesOf(p), c.by))
	})
	switch {
	case named || r.Err() != nil:
	case c.verb == audit:
		r.Fail(c.written.Errorf("use `create` or `update`", "only an engine audits the objects that exist, and the case is about no policy of one"))
	case c.Expect == proof.Audited:
		r.Fail(r.Key("expect").Errorf("expect `violated`, and name the policy with `by`",
			"only an engine's records are read, not the API server's audit log, and the case is about no policy of an engine"))
	case c.Expect == proof.Satisfied || c.Expect == proof.Exempt:
		r.Fail(r.Key("expect").Errorf("expect `spared`", "the API server does not tell whether %s applied to a request that it admits", c.by))
	}
}

// dry reports whether dry runs are all that the case needs.
func (c *admissionCase) dry() bool { return c.verb != audit && c.generation == nil }

// edited applies the edits to the objects as they are written, which for an
// update only shows that they can be applied. Of several objects, one is enough for `unset`.
func (c *admissionCase) edited() ([]*source.Node, error) {
	objects := slices.Clone(c.objects)
	if c.subresource == scale {
		objects = []*source.Node{world.Object(`{apiVersion: autoscaling/v1, kind: Scale, metadata: {}, spec: {replicas: 1}}`)}
	}
	if slices.ContainsFunc(objects, (*source.Node).IsSecret) {
		source.ConcealEdits(slices.Concat(c.edits, c.assertions))
	}
	for _, edit := range c.edits {
		applied := false
		for i, object := range objects {
			edited, err := edit.Apply(object)
			if err == nil {
				objects[i], applied = edited, true
			} else if !errors.Is(err, source.ErrAbsent) {
				return nil, edit.Fault(err)
			}
		}
		if !applied && len(objects) > 0 {
			return nil, edit.Fault(source.ErrAbsent)
		}
	}
	return objects, nil
}

// policyNames lists what `by` may name.
func (j *judge) policyNames() []string {
	var names []string
	for _, p := range j.suite.Policies {
		if p.Ref().Group != world.RBACGroup {
			names = append(names, namesOf(p)...)
		}
	}
	if j.testsRBAC() {
		names = append(names, rbac)
	}
	return slices.Compact(names)
}
