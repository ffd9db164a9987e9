package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/cases/mutants/pattern"
	"github.com/proof-of-teeth/teeth/cases/mutants/structure"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// expression is a CEL text of a policy. Messages are none: they decide nothing.
type expression struct {
	at source.Path
	// place tells it from the same text elsewhere in the policy.
	place string
	// name is what other expressions call it, if it is a variable.
	name string
}

func expressions(policy *source.Node) (all []expression) {
	each := func(list source.Path, keys ...string) {
		for i, item := range policy.At(list).Elements() {
			e := expression{at: list.Index(i).Key(keys...), place: list.Names()}
			if list[len(list)-1].Name() == "variables" {
				e.name = "variables." + item.Get("name").Text()
			}
			if item.Get(keys...) != nil {
				all = append(all, e)
			}
		}
	}
	switch {
	case policy.Is(world.AdmissionGroup, validating, mutating):
		for _, list := range []string{"matchConditions", "variables", "validations"} {
			each(source.Keys("spec", list), "expression")
		}
		each(source.Keys("spec", "mutations"), "applyConfiguration", "expression")
		each(source.Keys("spec", "mutations"), "jsonPatch", "expression")
	case world.IsCRD(policy):
		walkSchemas(policy, func(at source.Path, field string, schema *source.Node) {
			for i := range schema.Get(celRules).Elements() {
				all = append(all, expression{at: at.Key(celRules).Index(i).Key("rule"), place: field})
			}
		})
	}
	return all
}

// walkSchemas visits each schema of each served version. The field is named with its version.
func walkSchemas(crd *source.Node, visit func(at source.Path, field string, schema *source.Node)) {
	var walk func(at source.Path, version, field string)
	walk = func(at source.Path, version, field string) {
		schema := crd.At(at)
		if len(schema.Entries()) == 0 {
			return
		}
		visit(at, version+" "+cmp.Or(field, "."), schema)
		for _, property := range schema.Get("properties").Entries() {
			walk(at.Key("properties", property.Key.Text()), version, field+"."+property.Key.Text())
		}
		walk(at.Key("items"), version, field+"[*]")
		walk(at.Key("additionalProperties"), version, field+"[*]")
	}
	for i, version := range crd.Get("spec", "versions").Elements() {
		if world.IsCRD(crd) && served(version) { // no request can reach the others
			walk(schemaPath(i), version.Get("name").Text(), "")
		}
	}
}

func weakenExpressions(applies func(*source.Node) bool) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) (changes []mutants.Change) {
		if !applies(policy) {
			return nil
		}
		all := expressions(policy)
		for _, e := range all {
			if e.name == "" || decides(policy, all, e.name) {
				changes = append(changes, cel.Changes(policy, e.at, e.place+e.name, func(kind string) bool { return matchesLonger(policy, kind) })...)
			}
		}
		return changes
	}
}

// decides is false for a variable that at most messages read.
func decides(policy *source.Node, all []expression, name string) bool {
	for i, e := range all {
		// A variable can be read only by what comes after it.
		if strings.Contains(policy.At(e.at).Text(), name) && (e.name == "" || decides(policy, all[i+1:], e.name)) {
			return true
		}
	}
	return false
}

func weakenStructure(kind string) func(*source.Node) []mutants.Change {
	return func(policy *source.Node) []mutants.Change {
		s := structure.Of(policy)
		switch {
		case policy.Is(world.AdmissionGroup, kind):
			s.Match(source.Keys("spec", "matchConstraints"))
			s.Items("drop-condition", source.Keys("spec", "matchConditions"), 1, "")
			s.FailOpen(source.Keys("spec", "failurePolicy"))
		case policy.Is(world.AdmissionGroup, kind+"Binding"):
			s.Match(source.Keys("spec", "matchResources"))
			s.Actions(source.Keys("spec", "validationActions"))
		}
		return s.All
	}
}

// matchesLonger reports whether the policy may see a kind whose name only starts with the given one, as PodTemplate does with Pod.
func matchesLonger(policy *source.Node, kind string) bool {
	for _, rule := range policy.Get("spec", "matchConstraints", "resourceRules").Elements() {
		for _, resource := range rule.Get("resources").Texts() {
			if parent, sub, _ := strings.Cut(resource, "/"); slices.Contains([]string{scale, "status", "ephemeralcontainers", "resize"}, sub) {
				resource = parent // unlike pods/exec, whose kind is PodExecOptions
			}
			if rest, ok := strings.CutPrefix(resource, strings.ToLower(kind)); strings.Contains(resource, "*") || ok && len(rest) > len("es") {
				return true
			}
		}
	}
	return false
}

// bounds says which way loosens each bound of a schema.
var bounds = []struct {
	keyword string
	step    int64
}{
	{"maximum", 1}, {"minimum", -1}, {"maxLength", 1}, {"minLength", -1}, {"maxItems", 1}, {"minItems", -1}, {"maxProperties", 1}, {"minProperties", -1},
}

func loosenSchemas(crd *source.Node) (changes []mutants.Change) {
	walkSchemas(crd, func(at source.Path, field string, schema *source.Node) {
		add := func(name string, path source.Path, value *source.Node, what string) *mutants.Change {
			changes = append(changes, mutants.Change{
				Name: name, Path: path, Edits: []source.Edit{{Path: path, Value: value}}, Identity: field + what,
				Description: fmt.Sprintf("%s %s can %s", crd.Get("spec", "names", "kind").Text(), field, what),
			})
			return &changes[len(changes)-1]
		}
		for i, name := range schema.Get("required").Texts() {
			if schema.Get("properties", name, "default") == nil { // a field with a default is never missing
				add("drop-required", at.Key("required").Index(i), nil, "stop requiring "+name)
			}
		}
		if schema.Get("enum") != nil {
			add("drop-enum", at.Key("enum"), nil, "lose its enum")
			return // which hides its other limits
		}
		for _, bound := range bounds {
			var limit float64
			if written := schema.Get(bound.keyword); written != nil && written.Decode(&limit) == nil && (limit > 0 || bound.step > 0 || bound.keyword == "minimum") {
				moved := source.FromValue(limit + float64(bound.step))
				add("loosen-bound", at.Key(bound.keyword), moved, fmt.Sprintf("have %s %s", bound.keyword, moved.Compact()))
			}
		}
		for _, l := range pattern.Loosen(schema.Get("pattern").Text()) {
			change := add("loosen-"+l.Part, at.Key("pattern"), source.FromValue(l.Pattern), "have the pattern "+l.Pattern)
			change.Example = &l.Example
		}
	})
	return changes
}
