package suites

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	head     = "apiVersion: teeth/v1\nkind: Suite\nname: s\n"
	policies = "policies: [policy.yaml]\n"
	oneCase  = "cases:\n  - name: red\n    create: object.yaml\n    expect: denied\n"
	whole    = head + policies + oneCase
)

// folderWith writes the files beside a policy and an object.
func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	all := map[string]string{"policy.yaml": fixture(t, "no-red.yaml"), "object.yaml": fixture(t, "configmap.yaml")}
	maps.Copy(all, files)
	dir := filepath.Join(t.TempDir(), "pölicies [v2]")
	for name, text := range all {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "objects", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func loaded(t *testing.T, files map[string]string) *Plan {
	t.Helper()
	plan, err := Load(Options{Targets: []string{folderWith(t, files)}})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// laughs is a short line that stands for a billion values.
func laughs() string {
	text := "[&a0 x"
	for i := range 9 {
		text += fmt.Sprintf(", &a%d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	return text + "]"
}

func TestBadInputNamesFileLineAndCure(t *testing.T) {
	with := func(old, text string) string { return strings.Replace(whole, old, text, 1) }
	network := func(row string) string {
		return head + policies + "setup: [{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{ports: [{name: http, containerPort: 80}]}]}}]\n" +
			"cases:\n  - name: n\n    expect: blocked\n    " + row
	}
	sabotage := whole + "sabotage:\n  - name: weak\n"
	for _, c := range []struct {
		name, suite   string
		files         map[string]string
		file          string
		line          int
		problem, cure string
	}{
		{name: "broken YAML", suite: with("expect: denied", "expect: 'denied"), line: 8, problem: "not valid YAML", cure: "close every quote"},
		{name: "tabs", suite: with("    create", "\tcreate"), line: 6, problem: "not valid YAML", cure: "indent with spaces"},
		{name: "empty", suite: "# nothing\n", line: 1, problem: "empty", cure: "apiVersion"},
		{name: "unknown key", suite: with("expect", "expcet"), line: 8, problem: `unknown key "expcet"`, cure: `"expect"`},
		{name: "repeated key", suite: whole + "    expect: admitted\n", line: 9, problem: "given twice", cure: "keep one"},
		{name: "unknown verdict", suite: with("denied", "denyed"), line: 8, problem: "denyed", cure: `"denied"`},
		{name: "unknown version", suite: with("teeth/v1", "teeth/v2"), line: 1, problem: "teeth/v2", cure: "teeth/v1"},
		{name: "no cases", suite: head + policies + "cases: []\n", line: 5, problem: "no cases", cure: "add one"},
		{name: "no verb", suite: with("    create: object.yaml\n", ""), line: 6, problem: "does not say what to do", cure: "create"},
		{name: "two verbs", suite: whole + "    update: object.yaml\n", line: 9, problem: "both", cure: "keep one"},
		{name: "repeated case", suite: whole + strings.TrimPrefix(oneCase, "cases:\n"), line: 9, problem: "used twice", cure: "name of its own"},
		{name: "missing file", suite: with("policy.yaml", "polcy.yaml"), line: 4, problem: "no file polcy.yaml", cure: `"policy.yaml"`},
		{name: "missing object", suite: with("object.yaml", "absent.yaml"), line: 7, problem: "no file", cure: "relative"},
		{name: "empty glob", suite: with("policy.yaml", "'*.json'"), line: 4, problem: "matches no object", cure: "correct the path"},
		{name: "unknown by", suite: whole + "    by: no-rad\n", line: 9, problem: "no-rad", cure: `"no-red"`},
		{name: "bad pattern", suite: whole + "    message: '('\n", line: 9, problem: "regular expression", cure: "backslash"},
		{name: "unset of nothing", suite: whole + "    unset: [data.color]\n", line: 9, problem: "cannot unset", cure: "correct the path"},
		{name: "idle key", suite: whole + "    has: {data.colour: red}\n", line: 9, problem: "works only", cure: "remove it"},
		{name: "unknown flip", suite: sabotage + "    delete: ValidatingAdmissionPolicy/no-red\n    flips: [rad]\n", line: 12, problem: `"rad"`, cure: `"red"`},
		{name: "unknown policy", suite: sabotage + "    delete: ValidatingAdmissionPolicy/red\n    flips: []\n", line: 11, problem: "not among", cure: "no-red"},
		{name: "unknown tag", suite: sabotage + "    delete: ValidatingAdmissionPolicy/no-red\n    among: x\n    flips: []\n", line: 12, problem: "tag", cure: "remove"},
		{name: "idle sabotage", suite: sabotage + "    replace: {policy.yaml: policy.yaml}\n    flips: []\n", line: 11, problem: "as they are", cure: "weaken"},
		{name: "unknown replacement", suite: sabotage + "    replace: {object.yaml: policy.yaml}\n    flips: []\n", line: 11, problem: "not among", cure: "policy.yaml"},
		{name: "unknown pod", suite: network("connect: {from: node, to: default/wed}"), line: 9, problem: "no workload", cure: "default/web"},
		{name: "unknown port", suite: network("connect: {from: node, to: default/web, port: htp}"), line: 9, problem: "no port named", cure: "http"},
		{name: "to itself", suite: network("connect: {from: default/web, to: default/web}"), line: 9, problem: "no network policy applies", cure: "a pod at one end"},
		{name: "loopback", suite: network("connect: {from: default/web, to: 127.0.0.1, port: 1}"), line: 9, problem: "outside world", cure: "another address"},
		{name: "empty table", suite: network("reach: {}"), line: 9, problem: "no pair", cure: "ports"},
		{name: "idle exception", suite: network("reach: {from: node, except: ['node -> *:81']}"), line: 9, problem: "no pair of this table", cure: "default/web:80"},
		{name: "nothing to stop", suite: sabotage + "    stop: cilium\n    flips: []\n", line: 11, problem: "cilium", cure: "remove"},
		{name: "too large", suite: whole, files: map[string]string{"policy.yaml": strings.Repeat("#\n", mostBytes/2+1)}, line: 4, problem: "MiB", cure: ""},
		{name: "too deep", suite: whole, files: map[string]string{"policy.yaml": strings.Repeat("[", 600) + strings.Repeat("]", 600)}, file: "policy.yaml", line: 1, problem: "500", cure: ""},
		{name: "too many aliases", suite: whole, files: map[string]string{"policy.yaml": laughs()}, file: "policy.yaml", line: 1, problem: "alias", cure: ""},
		{name: "stale ignore", suite: whole + "ignore:\n  - {mutant: gone, reason: why}\n", line: 10, problem: "stale", cure: "teeth mutants"},
		{name: "policy in setup too", suite: whole + "setup: [policy.yaml]\n", file: "policy.yaml", line: 1, problem: "both", cure: "keep it under one"},
		{name: "broken policy", suite: whole, files: map[string]string{"policy.yaml": "a: 1\nb: [\n"}, file: "policy.yaml", line: 2, problem: "not valid YAML", cure: "close"},
		{name: "no object", suite: whole, files: map[string]string{"policy.yaml": "\nreplicas: 1\n"}, file: "policy.yaml", line: 2, problem: "not a Kubernetes object", cure: "apiVersion"},
		{
			name: "remote kustomization", suite: with("policy.yaml", "k"), files: map[string]string{"k/kustomization.yaml": "resources:\n  - https://127.0.0.1:1/base\n"},
			file: "kustomization.yaml", line: 2, problem: "remote", cure: "save a copy",
		},
		{
			name: "kustomization of a missing file", suite: with("policy.yaml", "k"), files: map[string]string{"k/kustomization.yaml": "\nresources: [absent.yaml]\n"},
			file: "kustomization.yaml", line: 2, problem: "no file absent.yaml", cure: "relative",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := map[string]string{suiteFile: c.suite}
			maps.Copy(files, c.files)
			if c.file == "" {
				c.file = suiteFile
			}
			_, err := Load(Options{Targets: []string{folderWith(t, files)}})
			var fault *source.Error
			if !errors.As(err, &fault) || filepath.Base(fault.File) != c.file || fault.Line != c.line ||
				!strings.Contains(fault.Problem, c.problem) || !strings.Contains(fault.Cure, c.cure) {
				t.Errorf("want %s:%d, %q, %q; got %v", c.file, c.line, c.problem, c.cure, err)
			}
		})
	}
}

func ids(plan *Plan) (all []string) {
	for _, m := range plan.Outlines()[0].Mutants {
		all = append(all, m.ID)
	}
	return slices.Sorted(slices.Values(all))
}

func TestPoliciesComeFromAnywhereWithTheSameMutants(t *testing.T) {
	policy := fixture(t, "no-red.yaml")
	first, second, _ := strings.Cut(policy, "---\n")
	item := func(text string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
	}
	want := ids(loaded(t, map[string]string{suiteFile: whole}))
	for name, c := range map[string]struct {
		entries string
		files   map[string]string
	}{
		"a folder":          {"p", map[string]string{"p/a.yml": first, "p/deep/b.yaml": second, "p/README.md": "#", "p/.old/a.yaml": first}},
		"a glob":            {"'p/**/x-*.yaml'", map[string]string{"p/x-a.yaml": first, "p/q/x-b.yaml": second, "p/y.yaml": first}},
		"a kustomization":   {"k", map[string]string{"k/kustomization.yml": "resources: [../base]", "base/kustomization.yaml": "resources: [p.yaml]", "base/p.yaml": policy}},
		"one file twice":    {"policy.yaml, ./policy.yaml", nil},
		"saved on Windows":  {"w.yaml", map[string]string{"w.yaml": "\ufeff" + strings.ReplaceAll(policy, "\n", "\r\n")}},
		"empty documents":   {"e.yaml", map[string]string{"e.yaml": "---\n# licence\n---\n" + policy + "---\n"}},
		"a List":            {"l.yaml", map[string]string{"l.yaml": "apiVersion: v1\nkind: List\nitems:\n" + item(first) + item(second)}},
		"an unrelated edit": {"u.yaml", map[string]string{"u.yaml": second + "---\n# why\n" + strings.Replace(first, "red is not allowed", "pick another", 1)}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{suiteFile: head + "policies: [" + c.entries + "]\n" + oneCase}
			maps.Copy(files, c.files)
			if got := ids(loaded(t, files)); len(got) != 3 || !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestKustomizedRulesKeepTheirLines(t *testing.T) {
	plan := loaded(t, map[string]string{
		suiteFile:              head + "policies: [k]\n" + oneCase + "sabotage:\n  - {name: weak, replace: {k/policy.yaml: weak.yaml}, flips: []}\n",
		"k/kustomization.yaml": "namePrefix: prod-\nresources: [policy.yaml]\npatches:\n  - {path: more.yaml, target: {kind: ValidatingAdmissionPolicy}}\n",
		"k/more.yaml":          "# One more rule.\n- op: add\n  path: /spec/validations/-\n  value:\n    expression: object.data.colour != 'pink'\n",
		"k/policy.yaml":        fixture(t, "no-red.yaml"),
		"weak.yaml":            strings.Replace(fixture(t, "no-red.yaml"), "'red'", "'rouge'", 1),
	})
	places := map[string]string{}
	for _, m := range plan.Outlines()[0].Mutants {
		places[m.Path] = m.String()
	}
	if places["spec.validations[0]"] != "k/policy.yaml:10" || places["spec.validations[1]"] != "k/more.yaml:5" {
		t.Errorf("the validations are placed at %v", places)
	}
	weakened := plan.suites[0].sabotages[0].Policies[0].Compact()
	for _, want := range []string{"prod-no-red", "rouge", "pink"} {
		if !strings.Contains(weakened, want) {
			t.Errorf("the sabotage was not built by kustomize: %s lacks %s", weakened, want)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	dir := folderWith(t, map[string]string{
		suiteFile:     whole + "values: {note: plain}\n",
		"policy.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {note: ${note}, other: '${HOME}'}}",
	})
	const hostile = "x}, immutable: true, y: {z"
	plan, err := Load(Options{Targets: []string{dir}, Values: map[string]string{"note": hostile}})
	if err != nil {
		t.Fatal(err)
	}
	if data := plan.suites[0].policies[0].Get("data"); data.Get("note").Text() != hostile || data.Get("other").Text() != "${HOME}" {
		t.Errorf("got %s", data.Compact())
	}
}
