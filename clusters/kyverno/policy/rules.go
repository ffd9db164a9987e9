package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/structure"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// weakenClassic makes the small edits to a ClusterPolicy or a Policy.
func weakenClassic(policy *source.Node) []mutants.Change {
	if FamilyOf(policy) != Classic {
		return nil
	}
	s, spec := structure.Of(policy), source.Keys("spec")
	softened := map[string]bool{}
	for _, rule := range Rules(policy) {
		context := rule.Get("name").Written()
		weakenMatch(s, rule.Path.Key("match"), context)
		weakenExclude(s, rule.Path.Key("exclude"), context)
		weakenConditions(s, rule.Path.Key("preconditions"), 1, context)
		weakenBody(s, rule.Path.Key("validate"), context)
		weakenBody(s, rule.Path.Key("mutate"), context)
		weakenGenerate(s, rule.Path.Key("generate"), context)
		weakenImages(s, rule.Path.Key("verifyImages"), context)
		s.Items("drop-condition", rule.Path.Key("celPreconditions"), 1, context)
		s.Items("drop-override", rule.Path.Key("validate", "failureActionOverrides"), 1, context)
		s.All = slices.Concat(s.All, weakenExpressions(policy, rule.Path, context, "celPreconditions"),
			weakenExpressions(policy, rule.Path.Key("validate", "cel"), context, "variables", "expressions"))
		if at := rule.ActionPath(); !softened[at.String()] && (rule.Validates() || rule.VerifiesImages()) {
			if softened[at.String()] = true; len(at) == len(spec)+1 {
				context = "" // the policy's own action belongs to no rule
			}
			soften(s, at, context)
		}
	}
	s.Items("drop-override", spec.Key("validationFailureActionOverrides"), 1, "")
	s.Items("drop-condition", spec.Key("webhookConfiguration", "matchConditions"), 1, "")
	switchOff(s, "weaken-action", spec.Key("emitWarning"), "")
	// A rule that only audits refuses nothing when it cannot be evaluated.
	if slices.ContainsFunc(Rules(policy), func(r Rule) bool { return r.Mutates() || r.VerifiesImages() || r.Validates() && r.Action() != Audit }) {
		s.FailOpen(FailurePolicyPath(policy))
	}
	return s.All
}

func soften(s *structure.Changes, at source.Path, context string) {
	if strings.EqualFold(s.Policy.At(at).Text(), string(Enforce)) {
		s.Add("weaken-action", at, string(Audit), context, "be Audit")
	}
}

// filters returns the paths of the filters of a match or an exclude block.
func filters(policy *source.Node, block source.Path) []source.Path {
	paths := []source.Path{block}
	for _, list := range []string{"any", "all"} {
		for i := range policy.At(block.Key(list)).Elements() {
			paths = append(paths, block.Key(list).Index(i))
		}
	}
	return paths
}

// weakenFilters drops each item of each of a filter's lists, and each list that narrows the kinds.
func weakenFilters(s *structure.Changes, block source.Path, context string) {
	for _, at := range filters(s.Policy, block) {
		context, resources := context+mutants.Fingerprint(s.Policy.At(at)), at.Key("resources")
		s.Items("drop-kind", resources.Key("kinds"), 2, context)
		s.Items("drop-operation", resources.Key("operations"), 2, context)
		for _, list := range []source.Path{resources.Key("names"), resources.Key("namespaces"), at.Key("subjects"), at.Key("roles"), at.Key("clusterRoles")} {
			s.Items("narrow-filter", list, 2, context)
			if s.Policy.At(list) != nil && s.Policy.At(resources.Key("kinds")) != nil {
				s.Add("widen-filter", list, nil, context, "be dropped")
			}
		}
		s.Selector(resources.Key("selector"))
		s.Selector(resources.Key("namespaceSelector"))
	}
}

func weakenMatch(s *structure.Changes, at source.Path, context string) {
	s.Items("drop-filter", at.Key("any"), 2, context)
	s.Items("drop-filter", at.Key("all"), 2, context)
	weakenFilters(s, at, context)
}

func weakenExclude(s *structure.Changes, at source.Path, context string) {
	if len(s.Policy.At(at.Key("any")).Elements()) > 1 {
		s.Items("drop-exclusion", at.Key("any"), 2, context)
	} else if len(s.Policy.At(at).Entries()) > 0 {
		s.Add("drop-exclusion", at, nil, context, "be dropped")
	}
	s.Items("drop-filter", at.Key("all"), 2, context)
	weakenFilters(s, at, context)
}

// neighbours holds, for an operator of a condition, the one that differs from it only at the edge.
var neighbours = map[string]string{
	"GreaterThan": "GreaterThanOrEquals", "GreaterThanOrEquals": "GreaterThan", "LessThan": "LessThanOrEquals", "LessThanOrEquals": "LessThan",
	"DurationGreaterThan": "DurationGreaterThanOrEquals", "DurationGreaterThanOrEquals": "DurationGreaterThan",
	"DurationLessThan": "DurationLessThanOrEquals", "DurationLessThanOrEquals": "DurationLessThan",
	"AnyIn": "AllIn", "AnyNotIn": "AllNotIn",
}

// weakenConditions works on a list of conditions, or on its `any` and `all`. One is dropped only from a list of the least length.
func weakenConditions(s *structure.Changes, at source.Path, least int, context string) {
	for _, list := range []source.Path{at, at.Key("any"), at.Key("all")} {
		conditions := s.Policy.At(list).Elements()
		if len(conditions) == 1 && least == 1 {
			s.Add("drop-condition", list, nil, context, "be dropped")
		}
		s.Items("drop-condition", list, 2, context)
		for i, condition := range conditions {
			here, context := list.Index(i), context+mutants.Fingerprint(condition)
			key, operator := condition.Get("key"), condition.Get("operator").Text()
			// Any and all are the same of a single value.
			single := strings.HasPrefix(operator, "Any") && key != nil && key.Shape == source.Scalar && !strings.ContainsAny(key.Text(), "[(")
			if other := neighbours[operator]; other != "" && !single {
				s.Add("swap-operator", here.Key("operator"), other, context, "be "+other)
			}
			s.Items("drop-value", here.Key("value"), 2, context)
			dropSelected(s, here.Key("key"), context)
		}
	}
}

// multiSelect is JMESPath's list of fields, as in spec.[initContainers, containers][].
var multiSelect = regexp.MustCompile(`\.\[\s*(\w+(?:\s*,\s*\w+)+)\s*\]`)

func dropSelected(s *structure.Changes, at source.Path, context string) {
	text := s.Policy.At(at).Text()
	for _, m := range multiSelect.FindAllStringSubmatchIndex(text, -1) {
		fields := strings.Fields(strings.ReplaceAll(text[m[2]:m[3]], ",", " "))
		for i, field := range fields {
			rest := strings.Join(slices.Concat(fields[:i], fields[i+1:]), ", ")
			s.Add("drop-list", at, text[:m[2]]+rest+text[m[3]:], context, fmt.Sprintf("leave out %s", field))
		}
	}
}

// weakenBody works on a validate or a mutate block, or on one turn of its foreach.
func weakenBody(s *structure.Changes, at source.Path, context string) {
	body := s.Policy.At(at)
	if body == nil {
		return
	}
	weakenPattern(s, at.Key("pattern"), context)
	s.Items("drop-alternative", at.Key("anyPattern"), 2, context)
	for i, pattern := range body.Get("anyPattern").Elements() {
		weakenPattern(s, at.Key("anyPattern").Index(i), context+mutants.Fingerprint(pattern))
	}
	weakenConditions(s, at.Key("deny", "conditions"), 2, context)
	weakenConditions(s, at.Key("preconditions"), 1, context)
	dropSelected(s, at.Key("list"), context)
	weakenPatch(s, at.Key("patchStrategicMerge"), context)
	if level := at.Key("podSecurity", "level"); s.Policy.At(level).Text() == "restricted" {
		s.Add("lower-level", level, "baseline", context, "be baseline")
	}
	s.Items("drop-exclusion", at.Key("podSecurity", "exclude"), 1, context)
	s.Items("drop-foreach", at.Key("foreach"), 2, context)
	for i, turn := range body.Get("foreach").Elements() {
		weakenBody(s, at.Key("foreach").Index(i), context+turn.Get("list").Written())
	}
}

func weakenGenerate(s *structure.Changes, at source.Path, context string) {
	switchOff(s, "unsynchronize", at.Key("synchronize"), context)
	s.Items("drop-foreach", at.Key("foreach"), 2, context)
	weakenPatch(s, at.Key("data"), context)
}

func weakenImages(s *structure.Changes, list source.Path, context string) {
	s.Items("drop-verification", list, 2, context)
	for i, check := range s.Policy.At(list).Elements() {
		at, context := list.Index(i), context+mutants.Fingerprint(check.Get("imageReferences"))
		soften(s, at.Key("failureAction"), context)
		s.Items("drop-image", at.Key("imageReferences"), 2, context)
		s.Items("drop-exclusion", at.Key("skipImageReferences"), 1, context)
		s.Items("drop-attestor", at.Key("attestors"), 2, context)
		for j := range check.Get("attestors").Elements() {
			s.Items("drop-attestor", at.Key("attestors").Index(j).Key("entries"), 2, context)
		}
	}
}
