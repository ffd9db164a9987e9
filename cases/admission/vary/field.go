package vary

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/proof-of-teeth/teeth/cases/mutants/cel"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Lead is a field of a request's object, and the values that a rule holds it against.
type Lead struct {
	Field  cel.Field
	Values []*source.Node
}

// Stock is what variations can draw on.
type Stock struct {
	CRDs []*source.Node
	// seen holds the values that the suite's own objects have, by the last two steps to them.
	seen map[string][]*source.Node
}

// NewStock takes values from the given objects.
func NewStock(crds, objects []*source.Node) *Stock {
	const mostKept = 4
	s := &Stock{CRDs: crds, seen: map[string][]*source.Node{}}
	for _, object := range objects {
		object.Walk(func(at source.Path, n *source.Node) {
			if key := lastSteps(at); len(at) > 1 && len(s.seen[key]) < mostKept && !slices.ContainsFunc(s.seen[key], n.Equal) {
				s.seen[key] = append(s.seen[key], n)
			}
		})
	}
	return s
}

func lastSteps(at source.Path) (key string) {
	for _, step := range at[max(0, len(at)-2):] {
		key += "." + step.Name()
	}
	return strings.NewReplacer("initContainers", "containers", "ephemeralContainers", "containers").Replace(key)
}

// Vary returns the object with the lead's field changed in each of many ways, one at a time.
func (s *Stock) Vary(object *source.Node, lead Lead) (all []*source.Node) {
	root := shapeOf(object, s.CRDs)
	leaf := root
	for _, step := range lead.Field {
		leaf = leaf.below(step)
	}
	if leaf.form == absent || len(lead.Field) == 0 || lead.Field[0] == "kind" || lead.Field[0] == "apiVersion" {
		return nil
	}
	var walk func(object *source.Node, at source.Path, here shape, rest cel.Field)
	walk = func(object *source.Node, at source.Path, here shape, rest cel.Field) {
		switch current := object.At(at); {
		case len(rest) == 0:
			if without := object.Without(at); at[len(at)-1].Name() == "volumes" {
				all = append(all, unmounted(without))
			} else {
				all = append(all, without)
			}
			for _, value := range s.values(at, here, current, lead.Values) {
				all = append(all, with(object, at, value))
			}
		case current.IsNull() && here.form != unknown:
			walk(with(object, at, here.least()), at, here, rest)
		case rest[0] != cel.Each:
			walk(object, at.Key(rest[0]), here.below(rest[0]), rest[1:])
		case here.form == dictionary:
			all = append(all, keyed(object, at, here, lead.Values)...)
			for _, f := range current.Entries() {
				walk(object, at.Key(f.Key.Text()), here.below(cel.Each), rest[1:])
			}
		case current == nil || current.Shape == source.List:
			// The last item, and a new one after it: the first then stays as it was.
			last := len(current.Elements()) - 1
			if last >= 0 {
				walk(object, at.Index(last), here.below(cel.Each), rest[1:])
			}
			if last < 1 {
				walk(with(object, at.Index(last+1), sibling(current, here)), at.Index(last+1), here.below(cel.Each), rest[1:])
			}
		}
	}
	walk(object, nil, root, lead.Field)
	return slices.DeleteFunc(all, func(n *source.Node) bool { return n == nil || n == object })
}

// unmounted takes the mounts out of a workload that has lost its volumes, and keeps the server from adding one for the token.
func unmounted(object *source.Node) *source.Node {
	spec := PodSpec(object)
	if spec == nil {
		return object
	}
	mended := object
	for _, list := range []string{"containers", "initContainers"} {
		for i := range object.At(spec.Key(list)).Elements() {
			mended = mended.Without(spec.Key(list).Index(i).Key("volumeMounts"))
		}
	}
	if object.Is("", "Pod") {
		return with(mended, spec.Key("automountServiceAccountToken"), source.FromValue(false))
	}
	return mended
}

// with is nil if the path cannot be set.
func with(object *source.Node, at source.Path, value *source.Node) *source.Node {
	edited, _ := object.Set(at, value)
	return edited
}

// sibling is one more item for a list: its last one under another name, or else the least.
func sibling(current *source.Node, of shape) *source.Node {
	if items := current.Elements(); len(items) > 0 {
		return renamed(items[len(items)-1], current)
	}
	return of.below(cel.Each).least()
}

func renamed(item, among *source.Node) *source.Node {
	if item.Get("name") == nil {
		return item
	}
	return with(item, source.Keys("name"), source.FromValue(item.Get("name").Text()+strconv.Itoa(len(among.Elements())+1)))
}

// keyed gives a map each of the keys, one at a time and all together.
func keyed(object *source.Node, at source.Path, of shape, keys []*source.Node) (all []*source.Node) {
	whole := object
	for _, key := range keys {
		if path := at.Key(key.Text()); key.Text() != "" && object.At(path) == nil && whole != nil {
			all, whole = append(all, with(object, path, of.below(cel.Each).least())), with(whole, path, of.below(cel.Each).least())
		}
	}
	return append(all, whole)
}

func (s *Stock) values(at source.Path, of shape, current *source.Node, hints []*source.Node) []*source.Node {
	values := slices.Concat(s.seen[lastSteps(at)], of.schema.Get("enum").Elements(), []*source.Node{of.least(), of.unusual()})
	var plain []any
	switch of.form {
	case boolean:
		plain = []any{true}
	case number:
		plain = numbers(append(slices.Clip(hints), source.FromValue(0), current))
	case quantity:
		plain = quantities(hints)
	case text:
		plain = texts(current.Text(), hints)
	case unknown:
		plain = slices.Concat([]any{true, false}, numbers(hints), texts(current.Text(), hints))
	case list:
		values = append(values, s.longer(at, of, current, hints)...)
	default:
		values = append(values, &source.Node{Shape: source.Map})
	}
	for _, value := range plain {
		values = append(values, source.FromValue(value))
	}
	return slices.DeleteFunc(values, func(n *source.Node) bool { return n == nil || current != nil && n.Equal(current) })
}

// longer returns the list with one more item, and with as many as a rule may count to.
func (s *Stock) longer(at source.Path, of shape, current *source.Node, hints []*source.Node) (lists []*source.Node) {
	const mostItems = 100
	grown := func(n, item *source.Node) *source.Node {
		return &source.Node{Shape: source.List, Items: append(slices.Clone(n.Elements()), item)}
	}
	if item := of.below(cel.Each); item.form == text && len(current.Elements()) > 0 {
		lists = append(lists, grown(current, item.least()))
	}
	for _, item := range s.seen[lastSteps(at.Index(0))] {
		lists = append(lists, grown(current, renamed(item, current)))
	}
	for _, value := range append(numbers(hints), len(current.Elements())+1) {
		if length, whole := value.(int); whole && length <= mostItems {
			n := current
			for len(n.Elements()) < length {
				n = grown(n, renamed(sibling(&source.Node{Items: n.Elements()[:min(1, len(n.Elements()))]}, of), n))
			}
			lists = append(lists, n)
		}
	}
	return lists
}

func numbers(hints []*source.Node) (all []any) {
	for _, hint := range hints {
		if n, err := strconv.ParseFloat(hint.Text(), 64); err == nil {
			all = append(all, int(n)-1, int(n), int(n)+1)
		}
	}
	return all
}

func quantities(hints []*source.Node) (all []any) {
	for _, hint := range hints {
		q, err := resource.ParseQuantity(hint.Text())
		if err != nil {
			continue
		}
		nudge := resource.MustParse(map[bool]string{true: "1Mi", false: "1m"}[q.Format == resource.BinarySI])
		less, more := q.DeepCopy(), q.DeepCopy()
		less.Sub(nudge)
		more.Add(nudge)
		all = append(all, less.String(), q.String(), more.String())
	}
	return all
}

// texts are each hint, its look-alikes, and the ways in which it may be a part of the current value.
func texts(current string, hints []*source.Node) (all []any) {
	const longest = 4096
	found := map[string]bool{"": true, "other": true}
	for _, hint := range hints {
		h := hint.Text()
		if length, counted := hint.Value().(int64); counted && length >= 0 && length < longest {
			found[strings.Repeat("x", int(length))], found[strings.Repeat("x", int(length)+1)], found[strings.Repeat("x", max(0, int(length)-1))] = true, true, true
		}
		stem, _, _ := strings.Cut(current, h[:min(1, len(h))]) // a hint such as :latest takes the place of a tag
		for _, value := range []string{h, h + "x", "x" + h, strings.ToLower(h), strings.TrimSuffix(h, "/"), h + current, stem + h, h + "/" + current, "x" + h + "/" + current} {
			found[value] = true
		}
	}
	for _, value := range slices.Sorted(maps.Keys(found)) {
		all = append(all, value)
	}
	return all
}
