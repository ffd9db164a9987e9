package suites

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// readRows returns one row for each case: with those of other files, and those that `each` and `also` stand for.
func (s *suite) readRows(r source.Reader) (rows []*source.Node) {
	r.Require("cases", "[{name: ..., create: pod.yaml, expect: denied}]")
	for _, entry := range r.List("cases") {
		for _, written := range s.included(r, entry) {
			for _, row := range varied(r, written) {
				if rows = append(rows, row); row.Get("skip") != nil {
					continue
				}
				if kind, _, reader := enterCase(r, row); r.Err() == nil && kind.Expand != nil {
					rows = append(rows, kind.Expand(reader, s.caseObjects)...)
				}
			}
		}
	}
	return rows
}

// included returns the entry, or the cases in the file that it names.
func (s *suite) included(r source.Reader, entry *source.Node) (rows []*source.Node) {
	if entry.Text() == "" {
		return []*source.Node{entry}
	}
	documents, err := s.yaml(entry)
	r.Fail(err)
	for _, document := range documents {
		if document.Shape != source.List {
			r.Fail(document.Errorf("start each case with `- name:`", "a file of cases must be a list, not %s", document.Shape))
		}
		rows = append(rows, document.Items...)
	}
	if len(rows) == 0 {
		r.Fail(entry.Errorf("put a case into it, or remove it", "there is no case in %s", entry.Text()))
	}
	return rows
}

// varied returns the row, or one for each entry of its `each`: a path with its values, or a name with its edits.
func varied(r source.Reader, row *source.Node) (rows []*source.Node) {
	each := row.Field("each")
	if each.Key == nil {
		return []*source.Node{row}
	}
	vary := func(label string, at *source.Node, edits ...source.Field) {
		set := &source.Node{Shape: source.Map, Fields: slices.Concat(row.Get("set").Entries(), edits)}
		one, _ := row.Without(source.Keys("each")).Apply([]source.Edit{
			{Path: source.Keys("name"), Value: source.FromValue(row.Get("name").Text() + ": " + label)}, {Path: source.Keys("set"), Value: set},
		})
		for i, f := range one.Fields {
			one.Fields[i] = source.Field{Key: f.Key.PlacedAt(at), Value: f.Value.PlacedAt(at)}
		}
		rows = append(rows, one)
	}
	for _, f := range each.Value.Entries() {
		for _, value := range f.Value.Elements() {
			vary(cmp.Or(value.Text(), value.Compact()), value, source.Field{Key: f.Key, Value: value})
		}
		if f.Value.Shape == source.Map {
			vary(f.Key.Text(), f.Key, f.Value.Fields...)
		} else if f.Value.Shape == source.Scalar {
			rows = nil
			break
		}
	}
	if set := row.Get("set"); len(rows) == 0 || row.Get("name").Text() == "" || set != nil && set.Shape != source.Map {
		r.Fail(each.Key.Errorf("write it like `each: {PATH: [one, other]}` or `each: {NAME: {PATH: value}}`, in a case with a name", "this `each` stands for no case"))
		return nil
	}
	return rows
}

// enterCase finds a row's kind by its verb.
func enterCase(r source.Reader, row *source.Node) (_ *cases.Kind, verb string, _ source.Reader) {
	byVerb, anyKeys := map[string]*cases.Kind{}, slices.Clone(caseKeys)
	for _, kind := range kinds {
		anyKeys = slices.Concat(anyKeys, kind.Verbs, kind.Keys)
		for _, verb := range kind.Verbs {
			byVerb[verb] = kind
		}
	}
	if verb = r.Enter(row, "a case", anyKeys...).OneKey(slices.Sorted(maps.Keys(byVerb))...); r.Err() != nil {
		return nil, "", r
	}
	kind := byVerb[verb]
	reader := r.Enter(row, "a `"+verb+"` case", slices.Concat(caseKeys, kind.Verbs, kind.Keys)...)
	reader.Require("name", "what it shows")
	reader.Require("expect", string(kind.Verdicts[0]))
	return kind, verb, reader
}

// takeRows gives each row to the judge of its kind and its view, in the place of any earlier ones.
func (s *suite) takeRows(r source.Reader, rows []*source.Node) {
	s.rows, s.cases, s.parts, s.skips, s.views = rows, nil, nil, map[string]string{}, map[string]view{}
	for _, kind := range kinds {
		s.partFor(kind, view{})
	}
	for _, n := range rows {
		if n.Get("skip") != nil {
			row := r.Enter(n, "a skipped case", skipKeys...)
			row.Require("name", "what it would show")
			s.skips[s.addCase(row, "").Name] = row.Text("skip")
			continue
		}
		kind, verb, row := enterCase(r, n)
		if r.Err() != nil {
			return
		}
		c := s.addCase(row, source.Choice(row, "expect", kind.Verdicts...))
		if s.views[c.Name] = s.readView(row, kind, c); r.Err() != nil {
			return
		}
		s.partFor(kind, s.views[c.Name]).judge.Add(c, verb, row)
	}
	slices.SortStableFunc(s.parts, func(a, b *part) int { return a.turn() - b.turn() })
}

func (s *suite) addCase(r source.Reader, expect proof.Verdict) proof.Case {
	c := proof.Case{Name: r.Text("name"), Tags: r.Texts("tags"), Proves: s.readProves(r), Expect: expect, At: r.Node.Position()}
	if i := slices.IndexFunc(s.cases, func(other proof.Case) bool { return other.Name == c.Name }); i >= 0 && r.Err() == nil {
		r.Fail(r.Key("name").Errorf("give each case a name of its own", "the name %q is used twice, first on line %d", c.Name, s.cases[i].At.Line))
	}
	s.cases = append(s.cases, c)
	return c
}
