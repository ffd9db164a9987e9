package gatekeeper

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases/mutants/rego"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// entryRule is the rule of a template's Rego that Gatekeeper asks for.
const entryRule = "violation"

var target = source.Keys("spec", "targets").Index(0)

func kindOf(template *source.Node) string {
	return template.Get("spec", "crd", "spec", "names", "kind").Text()
}

// templateOf returns the template that defines the constraint's kind, or nil.
func templateOf(constraint *source.Node, objects []*source.Node) *source.Node {
	kind := constraint.Ref().Kind
	if i := slices.IndexFunc(objects, func(n *source.Node) bool { return kindOf(n) == kind && n.Ref().Group == templates }); i >= 0 {
		return objects[i]
	}
	return nil
}

// sourceOf leads to a template's code for one of Gatekeeper's engines, and is nil if it has none.
func sourceOf(template *source.Node, engine string) source.Path {
	for i, code := range template.At(target.Key("code")).Elements() {
		if template.Ref().Group == templates && code.Get("engine").Text() == engine {
			return target.Key("code").Index(i).Key("source")
		}
	}
	return nil
}

func celOf(template *source.Node) source.Path { return sourceOf(template, "K8sNativeValidation") }

// regoOf leads to the map that holds `rego` and `libs`, and is nil if there is none.
func regoOf(template *source.Node) source.Path {
	if template.Ref().Group == templates && template.At(target.Key("rego")).Text() != "" {
		return target
	}
	return sourceOf(template, "Rego")
}

// program is the Rego that a template runs.
type program struct {
	// at leads to each module's text, the entry's first.
	at      []source.Path
	modules []*rego.Module
	v1      bool
}

// programOf is empty if the Rego does not parse, or if there is CEL, which Gatekeeper runs in its place.
func programOf(template *source.Node) (p program) {
	holder := regoOf(template)
	if holder == nil || celOf(template) != nil {
		return p
	}
	p.at, p.v1 = []source.Path{holder.Key("rego")}, template.At(holder.Key("version")).Text() == "v1"
	for i := range template.At(holder.Key("libs")).Elements() {
		p.at = append(p.at, holder.Key("libs").Index(i))
	}
	for _, at := range p.at {
		module, err := rego.Parse(template.At(at).Text(), p.v1)
		if err != nil {
			return program{}
		}
		p.modules = append(p.modules, module)
	}
	return p
}

// readsInventory errs on the side of yes.
func readsInventory(template *source.Node) bool {
	return regoOf(template) != nil && strings.Contains(template.At(regoOf(template)).Compact(), "inventory")
}
