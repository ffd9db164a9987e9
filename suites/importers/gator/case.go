package gator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/suites/importers"
)

// test is one constraint and its cases.
type test struct {
	source.Reader
	files      importers.Files
	constraint importers.Object
}

func (t test) read(paths ...*source.Node) []importers.Object {
	objects, err := t.files.Objects(paths...)
	t.Fail(err)
	return objects
}

// one reads the file under key, which gator allows only one object.
func (t test) one(r source.Reader, key string) importers.Object {
	if r.Text(key); r.Err() != nil {
		return importers.Object{}
	}
	objects := t.read(r.Node.Get(key))
	if len(objects) > 1 {
		r.Fail(r.Key(key).Errorf("keep one object in the file", "%s holds %d objects", r.Text(key), len(objects)))
	}
	return append(objects, importers.Object{})[0]
}

func (t test) translate(r source.Reader) (c importers.Case, inventory []importers.Object) {
	if isSet(r.Node, "skip") {
		return importers.Case{Skip: byAuthor}, nil
	}
	r.Require("object", "allowed.yaml")
	r.Require("assertions", "[{violations: no}]")
	object, inventory := t.one(r, "object"), t.read(r.Words("inventory")...)
	expect, tallies := expectation(r)
	if r.Err() != nil {
		return c, nil
	}
	row, skip := request(object)
	if c.Skip = skip; expect == "" {
		c.Skip = "it says only which violations there must not be, and not whether there is any; add `violations: yes` or `violations: no`"
	}
	// Of two objects under one name, gator keeps the later.
	var given []importers.Object
	for _, object := range inventory {
		given = append(slices.DeleteFunc(given, func(o importers.Object) bool { return o.Ref().Placed() == object.Ref().Placed() }), object)
	}
	if len(row) > 0 && row[0] != "create" { // what it acts on exists anyway
		review := object.Get("request")
		subject := cmp.Or(review.Get("oldObject"), review.Get("object"), object.Node).Ref()
		subject.Namespace = cmp.Or(subject.Namespace, review.Get("namespace").Text())
		given = slices.DeleteFunc(given, func(o importers.Object) bool { return o.Ref().Placed() == subject.Placed() })
	}
	c.Row = cases.Row(append(row, "given", importers.List(importers.Entries(given...)...),
		"expect", string(expect), "by", t.constraint.Ref().Kind+"/"+t.constraint.Ref().Name, "violations", importers.List(tallies...))...)
	return c, inventory
}

// expectation sums the assertions up. The verdict is empty if they allow both.
func expectation(r source.Reader) (expect proof.Verdict, tallies []*source.Node) {
	var none *source.Node
	for _, n := range r.List("assertions") {
		assertion := r.Enter(n, "an assertion", "violations", "message")
		var message, count *source.Node
		if n.Get("message").Text() != "" {
			assertion.Pattern("message")
			message = n.Get("message")
		}
		switch written := n.Get("violations"); written.Value() {
		case nil, true, "yes":
		case false, "no":
			count = source.FromValue(0)
		default:
			if number, whole := written.Value().(int64); !whole || number < 0 {
				r.Fail(written.Errorf("write yes, no or a number", "`violations` cannot be %s", written.Compact()))
			}
			count = written
		}
		if count.Text() != "0" {
			expect = proof.Violated
		} else if message == nil {
			none = n
		}
		if message != nil || count != nil {
			tallies = append(tallies, cases.Row("message", message, "count", count))
		}
	}
	switch {
	case none != nil && expect != "":
		r.Fail(none.Errorf("correct one of them", "this assertion allows no violation, and another demands one"))
	case none != nil:
		return proof.Spared, nil
	}
	return expect, tallies
}

var ephemeral = source.Keys("spec", "ephemeralContainers")

// request says how a server is sent what gator reviews, or else why it cannot be.
func request(object importers.Object) (row []any, skip string) {
	if !object.Is("admission.k8s.io", "AdmissionReview") {
		return plain(object), ""
	}
	review := object.Get("request")
	embedded := func(key string) importers.Object {
		if review.Get(key).IsNull() {
			return importers.Object{}
		}
		n := review.Get(key)
		if place := review.Get("namespace"); place.Text() != "" && n.Ref().Namespace == "" {
			if placed, err := n.Set(source.Keys("metadata", "namespace"), place); err == nil {
				n = placed
			}
		}
		return importers.Inline(n)
	}
	sent, old := embedded("object"), embedded("oldObject")
	subject, user := cmp.Or(sent, old), review.Get("userInfo")
	operation, subresource := review.Get("operation").Text(), review.Get("subResource").Text()
	switch {
	case subject.Ref().Kind == "" || subject.Get("apiVersion").Text() == "" || old.Node != nil && old.Ref().Kind != subject.Ref().Kind:
		return nil, "the review holds no whole object to send"
	case len(user.Get("extra").Entries()) > 0 || user.Get("uid").Text() != "":
		return nil, "it fakes the user's `uid` or `extra` attributes, which a case cannot send"
	case review.Get("dryRun").Value() == false:
		return nil, "it fakes `dryRun: false`, and every request of a case is a dry run"
	case !slices.Contains([]string{"", "status", "ephemeralcontainers", "resize"}, subresource) || subresource != "" && operation != "UPDATE":
		return nil, fmt.Sprintf("a case cannot send this review of the subresource %q", subresource)
	case (operation == "CREATE" || operation == "") && sent.Node != nil:
		row = plain(sent)
	case subject.Ref().Name == "":
		return nil, "the object has no name, so it cannot exist beforehand"
	case operation == "UPDATE" && sent.Node != nil:
		row = importers.Request(cmp.Or(old, sent), sent) // without an old object, nothing changes
	case operation == "DELETE":
		row = importers.Request(cmp.Or(old, sent), importers.Object{})
	default:
		return nil, fmt.Sprintf("a case cannot send this %s", operation)
	}
	if subresource != "" {
		row = append(row, "subresource", subresource)
	}
	if user.Get("username").Text() != "" || len(user.Get("groups").Elements()) > 0 {
		row = append(row, "as", cases.Row("user", cmp.Or(user.Get("username").Text(), "gator"), "groups", importers.List(user.Get("groups").Elements()...)))
	}
	return row, ""
}

// plain creates the object. Ephemeral containers can only be added to a Pod that exists.
func plain(object importers.Object) []any {
	if object.Is("", "Pod") && object.Ref().Name != "" && len(object.At(ephemeral).Elements()) > 0 {
		return append(importers.Request(importers.Inline(object.Without(ephemeral)), object), "subresource", "ephemeralcontainers")
	}
	return importers.Request(importers.Object{}, object)
}
