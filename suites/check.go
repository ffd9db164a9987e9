package suites

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission"
	"github.com/proof-of-teeth/teeth/cases/bundle"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

// Manifests are somebody's own objects, to be judged by a suite's policies in the place of its cases.
type Manifests struct {
	// Paths are files, folders, kustomizations and charts. Values are files for the charts.
	Paths, Values []string
	// Setup are files and folders of what the cluster has already, such as CRDs.
	Setup []string
	// Namespace is for the objects that name none. The default is the one that the suite's own cases use.
	Namespace string
	// Registry lets images be read from their registries. Keys maps the name of a signing key to its public half's file.
	Registry bool
	Keys     map[string]string
}

// checking is how a suite's rows came from somebody's manifests.
type checking struct {
	// subjects holds the object of each row that judges one, and unread the policies that no row asks.
	subjects map[string]*source.Node
	unread   func(policy *source.Node) bool
	// observable lists the rules that have only cases of the kinds which a check asks.
	observable []string
	// enforced means that Pod Security refuses the pods which it warns of.
	enforced bool
}

// Check turns the plan into one that judges the manifests. It tries no mutants.
func (p *Plan) Check(ctx context.Context, m Manifests) error {
	if len(p.suites) != 1 {
		return fmt.Errorf("%s stands for %d suites\n  name one", p.options.Targets[0], len(p.suites))
	}
	here, err := workingFolder()
	if err != nil {
		return err
	}
	objects, err := here.manifests(m.entries(m.Paths))
	setup, failure := here.manifests(m.entries(m.Setup))
	inspect, unkeyed := m.inspector(ctx)
	if err := cmp.Or(err, failure, unkeyed); err != nil {
		return err
	}
	p.options.Mutants, p.checked = reports.NoMutants, m.Paths
	for _, plan := range append(slices.Collect(maps.Values(p.earlier)), p) {
		s := plan.suites[0]
		s.given, s.inspect = slices.AppendSeq(s.given, maps.Values(here.files)), inspect
		if err := s.check(objects, setup, m.Namespace); err != nil {
			return err
		}
	}
	return nil
}

func (m Manifests) entries(paths []string) (all []*source.Node) {
	for _, name := range paths {
		entry := source.Argument(name)
		if _, err := os.Stat(filepath.Join(name, chartFile)); err == nil || filepath.Ext(name) == ".tgz" {
			values := &source.Node{Shape: source.List}
			for _, file := range m.Values {
				values.Items = append(values.Items, source.Argument(file))
			}
			entry = cases.Row("chart", entry, "values", values).PlacedAt(entry)
		}
		all = append(all, entry)
	}
	return all
}

// inspector asks for each image once. It is nil if no registry may be asked.
func (m Manifests) inspector(ctx context.Context) (func(string) (images.Facts, error), error) {
	from, known := images.Source{Trusted: images.Trusted{}}, map[string]func() (images.Facts, error){}
	for name, file := range m.Keys {
		text, err := os.ReadFile(file)
		if err := cmp.Or(err, from.Trusted.Add(name, text)); err != nil {
			return nil, &source.Error{File: file, Problem: err.Error(), Cure: "give the cosign.pub that the images are signed for"}
		}
	}
	if !m.Registry {
		return nil, nil
	}
	return func(reference string) (images.Facts, error) {
		if known[reference] == nil {
			known[reference] = sync.OnceValues(func() (images.Facts, error) { return from.Inspect(ctx, reference) })
		}
		return known[reference]()
	}, nil
}

// check sends the objects where, and as whom, the suite's first refused case sends its own.
func (s *suite) check(objects, setup []*source.Node, namespace string) error {
	i := slices.IndexFunc(s.rows, func(row *source.Node) bool {
		return row.Get("create") != nil && row.Get("expect").Text() == string(proof.Denied) && row.Get("given") == nil && s.views[row.Get("name").Text()].is(view{})
	})
	if i < 0 {
		return s.root.Field("cases").Key.Errorf("add one, or name a suite of admission policies", "this suite has no `create` case that is denied, to show that its policies apply")
	}
	control := s.rows[i].Without(source.Keys("proves"), source.Keys("also"))
	sent, _ := s.objects(control.Get("create")) // it was read before
	home := cmp.Or(control.Get("set", "metadata.namespace").Text(), sent[0].Ref().Placed().Namespace)
	template := cmp.Or(namespaceNamed(slices.Concat(s.policies, s.setup), home), world.Object(`{apiVersion: v1, kind: Namespace}`))
	s.checked = s.newChecking(template)
	objects = slices.Clone(objects)
	var rows []*source.Node
	for i, object := range objects {
		if object.Ref().Namespace == "" {
			objects[i], _ = object.Set(source.Keys("metadata", "namespace"), source.FromValue(cmp.Or(namespace, home)))
		}
		s.conceal(object.Secrets()...)
		if world.IsCRD(object) {
			setup = append(slices.Clip(setup), object)
		}
	}
	if err := checkNames(objects); err != nil {
		return err
	}
	for _, object := range objects {
		where := object.Ref().Namespace
		if name := fmt.Sprintf("the policies apply in %s", where); !slices.ContainsFunc(rows, func(row *source.Node) bool { return row.Get("name").Text() == name }) {
			moved, _ := control.Apply([]source.Edit{{Path: source.Keys("name"), Value: source.FromValue(name)}, {Path: source.Keys("set", "metadata.namespace"), Value: source.FromValue(where)}})
			rows = append(rows, moved)
			if where != home && namespaceNamed(slices.Concat(s.policies, setup), where) == nil {
				like, _ := template.Set(source.Keys("metadata", "name"), source.FromValue(where))
				setup = append(slices.Clip(setup), like)
			}
		}
		rows = append(rows, s.rowsFor(object, objects, control.Get("as"))...)
	}
	// The suite's own workloads and the like are no part of somebody else's world.
	s.setup = append(slices.DeleteFunc(slices.Clone(s.setup), func(own *source.Node) bool {
		same := func(n *source.Node) bool { return n.Ref().Placed() == own.Ref().Placed() }
		return slices.ContainsFunc(setup, same) || !own.Is("", "Namespace") && own.Ref().Namespace != "" && slices.ContainsFunc(objects, same)
	}), setup...)
	s.sabotages = nil
	r := source.Read(s.root, "a suite", suiteKeys...)
	if s.takeRows(r, rows); r.Err() == nil {
		s.planStages(r)
	}
	return r.Err()
}

func namespaceNamed(objects []*source.Node, name string) *source.Node {
	if i := slices.IndexFunc(objects, func(n *source.Node) bool { return n.Is("", "Namespace") && n.Ref().Name == name }); i >= 0 {
		return objects[i]
	}
	return nil
}

func (s *suite) newChecking(template *source.Node) *checking {
	c := &checking{subjects: map[string]*source.Node{}, enforced: template.Get("metadata", "labels", "pod-security.kubernetes.io/enforce") != nil}
	c.unread = func(policy *source.Node) bool { return bundle.OfImages(policy) && s.inspect == nil }
	for _, rule := range s.rules {
		if !slices.ContainsFunc(s.rows, func(row *source.Node) bool {
			asked := slices.ContainsFunc(slices.Concat(admission.Kind.Verbs, bundle.Kind.Verbs), func(verb string) bool { return row.Get(verb) != nil })
			return slices.Contains(append(row.Get("proves").Texts(), row.Get("proves").Text()), rule.ID) && (!asked || row.Get("metrics") != nil || row.Get("live") != nil)
		}) {
			c.observable = append(c.observable, rule.ID)
		}
	}
	return c
}

// lookedUp reports whether a policy may read the object while it judges another, and its existing changes no other answer.
func lookedUp(object *source.Node) bool {
	return object.Get("spec", "scaleTargetRef") != nil || object.Is("policy", "PodDisruptionBudget") || object.Is("", "LimitRange") ||
		object.Is("gateway.networking.k8s.io", "HTTPRoute")
}

func (s *suite) rowsFor(object *source.Node, all []*source.Node, as *source.Node) (rows []*source.Node) {
	add := func(what string, pairs ...any) {
		name := object.Label() + what
		s.checked.subjects[name] = object
		row := cases.Row(append([]any{"name", name}, pairs...)...)
		if row.Get("skip") == nil {
			row.Fields = append(row.Fields, cases.Row("expect", string(proof.Admitted)).Fields...)
		}
		rows = append(rows, row.PlacedAt(object))
	}
	if add(" is admitted", "create", object, "as", as); lookedUp(object) {
		add(" exists", "get", object)
	}
	whole := &source.Node{Shape: source.List, Items: all}
	if slices.ContainsFunc(s.policies, bundle.IsCheck) {
		add(" fits the other manifests", "manifests", whole, "of", object.Label())
	}
	references := bundle.References(object)
	if s.inspect == nil || len(references) == 0 || !slices.ContainsFunc(s.policies, bundle.OfImages) {
		return rows
	}
	for _, reference := range references {
		if _, err := s.inspect(reference); err != nil {
			add(" has fit images", "skip", fmt.Sprintf("cannot read the image %s: %v", reference, err))
			return rows
		}
	}
	add(" has fit images", "images", whole, "of", object.Label())
	return rows
}
