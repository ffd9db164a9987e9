package suites

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/proof-of-teeth/teeth/internal/source"
)

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	root, err := source.FromJSON(schema)
	if err != nil {
		t.Fatal(err)
	}
	same := func(what string, got, want []string) {
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: the schema has %q, the loader %q", what, got, want)
		}
	}
	keys := func(n *source.Node) []string {
		properties, _ := n.Get("properties").Value().(map[string]any)
		return slices.Collect(maps.Keys(properties))
	}
	same("suite", keys(root), suiteKeys)
	same("sabotage", keys(root.Get("definitions", "sabotage")), sabotageKeys)
	same("imported", keys(root.Get("properties", "imported")), importedKeys)
	same("skipped", keys(root.Get("definitions", "skipped")), skipKeys)
	same("rule", keys(root.Get("definitions", "rule")), ruleKeys)
	same("ignore", keys(root.Get("definitions", "ignore")), ignoreKeys)
	for _, kind := range kinds {
		definition := root.Get("definitions", kind.Name)
		same(kind.Name, keys(definition), slices.Concat(caseKeys, kind.Verbs, kind.Keys))
		var verdicts []string
		for _, verdict := range kind.Verdicts {
			verdicts = append(verdicts, string(verdict))
		}
		same(kind.Name+" verdicts", definition.Get("properties", "expect", "enum").Texts(), verdicts)
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("suite.json", document); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("suite.json")
	plan, err := Load(Options{Targets: append(BuiltIn(), "testdata")})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range plan.suites {
		if err := compiled.Validate(s.root.Value()); err != nil {
			t.Errorf("%s: %v", s.name, err)
		}
		whole, _ := s.root.Set(source.Keys("cases"), &source.Node{Shape: source.List, Items: s.rows})
		if err := compiled.Validate(whole.Value()); err != nil {
			t.Errorf("the cases of %s: %v", s.name, err)
		}
		misspelt, _ := whole.Set(source.Keys("cases").Index(0).Key("expcet"), source.FromValue("denied"))
		if compiled.Validate(misspelt.Value()) == nil {
			t.Errorf("%s: the schema takes a misspelt key", s.name)
		}
	}
}
