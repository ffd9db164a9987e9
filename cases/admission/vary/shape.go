// Package vary makes objects that are much like given ones: of another kind,
// or with one field changed. It knows no cluster, which has the last word on whether they are valid.
package vary

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/cases/mutants/pattern"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// form is what sort of value a field holds.
type form int

const (
	absent form = iota // the kind has no such field
	unknown
	boolean
	number
	text
	quantity
	list
	dictionary
	record
)

// shape is the type of a field, as a Go type or as a CRD's schema.
type shape struct {
	form   form
	goType reflect.Type
	schema *source.Node
}

func shapeOf(object *source.Node, crds []*source.Node) shape {
	kind := world.KindOf(object)
	if typed, err := scheme.Scheme.New(kind); err == nil {
		return goShape(reflect.TypeOf(typed))
	}
	for _, crd := range crds {
		for _, version := range crd.Get("spec", "versions").Elements() {
			if world.Defines(crd, object) && version.Get("name").Text() == kind.Version {
				return schemaShape(version.Get("schema", "openAPIV3Schema"))
			}
		}
	}
	return shape{form: unknown}
}

func goShape(t reflect.Type) shape {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := shape{form: unknown, goType: t}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		s.form = quantity
	case t == reflect.TypeFor[intstr.IntOrString]():
	case kind == reflect.Bool:
		s.form = boolean
	case kind >= reflect.Int && kind <= reflect.Float64:
		s.form = number
	case kind == reflect.String, t == reflect.TypeFor[[]byte]():
		s.form = text
	case kind == reflect.Slice:
		s.form = list
	case kind == reflect.Map:
		s.form = dictionary
	case kind == reflect.Struct:
		s.form = record
	}
	return s
}

func schemaShape(schema *source.Node) shape {
	forms := map[string]form{"boolean": boolean, "integer": number, "number": number, "string": text, "array": list, "object": record, "": unknown}
	switch {
	case schema == nil:
		return shape{}
	case schema.Get("additionalProperties") != nil:
		return shape{form: dictionary, schema: schema}
	}
	return shape{form: forms[schema.Get("type").Text()], schema: schema}
}

func (s shape) below(step string) shape {
	switch {
	case s.form == unknown, s.form == record && s.schema.Get("x-kubernetes-preserve-unknown-fields") != nil && s.schema.Get("properties", step) == nil:
		return shape{form: unknown}
	case s.goType != nil && (s.form == dictionary || s.form == list && step == cel.Each):
		return goShape(s.goType.Elem())
	case s.goType != nil && s.form == record:
		return field(s.goType, step)
	case s.form == list && step == cel.Each:
		return schemaShape(s.schema.Get("items"))
	case s.form == dictionary:
		return schemaShape(s.schema.Get("additionalProperties"))
	case s.form == record && step == "metadata":
		return goShape(reflect.TypeFor[metav1.ObjectMeta]())
	}
	return schemaShape(s.schema.Get("properties", step))
}

func field(t reflect.Type, name string) shape {
	for f := range t.Fields() {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if tag == name {
			return goShape(f.Type)
		}
		if f.Anonymous && tag == "" {
			if inner := field(f.Type, name); inner.form != absent {
				return inner
			}
		}
	}
	return shape{}
}

// needed holds what the API demands of the Go types that a search most often has to make.
var needed = map[string]string{
	"Container":            `{name: extra, image: "registry.example/extra:1"}`,
	"EphemeralContainer":   `{name: extra, image: "registry.example/extra:1"}`,
	"ContainerPort":        `{containerPort: 8080}`,
	"EnvVar":               `{name: EXTRA}`,
	"HostPathVolumeSource": `{path: /data}`,
	"PolicyRule":           `{apiGroups: [""], resources: [configmaps], verbs: [get]}`,
	"Probe":                `{tcpSocket: {port: 8080}}`,
	"SeccompProfile":       `{type: RuntimeDefault}`,
	"ServicePort":          `{name: extra, port: 8080}`,
	"Subject":              `{kind: User, name: extra}`,
	"Sysctl":               `{name: net.ipv4.tcp_syncookies, value: "1"}`,
	"Toleration":           `{operator: Exists}`,
}

// otherForms holds, for some Go types, a valid value that lacks the fields which nearly all have.
var otherForms = map[string]string{
	"PolicyRule":  `{nonResourceURLs: [/healthz], verbs: [get]}`,
	"ServiceSpec": `{type: ExternalName, externalName: other.example}`,
}

// unusual is nil unless the shape has another form.
func (s shape) unusual() *source.Node {
	if s.goType == nil || otherForms[s.goType.Name()] == "" {
		return nil
	}
	return world.Object("%s", otherForms[s.goType.Name()])
}

// least is the smallest value of the shape that is likely to be valid.
func (s shape) least() *source.Node {
	if choices := s.schema.Get("enum").Elements(); len(choices) > 0 {
		return choices[0]
	}
	switch s.form {
	case boolean:
		return source.FromValue(false)
	case number:
		return cmp.Or(s.schema.Get("minimum"), source.FromValue(1))
	case quantity:
		return source.FromValue("1")
	case text:
		return source.FromValue(cmp.Or(pattern.Example(s.schema.Get("pattern").Text()), strings.Repeat("x", max(1, bound(s.schema, "minLength")))))
	case list:
		return &source.Node{Shape: source.List, Items: slices.Repeat([]*source.Node{s.item()}, bound(s.schema, "minItems"))}
	default:
	}
	if s.goType != nil && needed[s.goType.Name()] != "" {
		return world.Object("%s", needed[s.goType.Name()])
	}
	n, names := &source.Node{Shape: source.Map}, s.schema.Get("required").Texts()
	if s.goType != nil && s.form == record && s.below("name").form == text {
		names = []string{"name"}
	}
	for _, name := range names {
		n, _ = n.Set(source.Keys(name), s.below(name).least())
	}
	return n
}

func (s shape) item() *source.Node {
	if s.goType != nil {
		return nil // a Go type has no minItems, and may hold itself
	}
	return s.below(cel.Each).least()
}

func bound(schema *source.Node, keyword string) int {
	n, _ := strconv.Atoi(schema.Get(keyword).Text())
	return n
}
