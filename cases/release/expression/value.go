// Package expression evaluates GitHub's ${{ }} language over values that may
// be unknown. A result that depends on one names the question that would
// settle it, so that a caller tries only the answers that matter.
package expression

import (
	"math"
	"strconv"
	"strings"
)

// Value is anything that an expression can give.
type Value interface{ isValue() }

// The plain values.
type (
	Null   struct{}
	Bool   bool
	Number float64
	String string
)

// Array is a list. Two are equal only if they are the same one.
type Array struct {
	Items []Value
	// filtered marks what `.*` gave: a property of it is that of each item.
	filtered bool
}

// Object is a map whose keys keep their order and are looked up without case.
type Object struct {
	keys   []string
	values map[string]Value
	// Rest, if set, gives the properties that were never set.
	Rest func(key string) Value
}

// Type is as much as is known of an Unknown's type.
type Type int

// The types of an Unknown.
const (
	Anything Type = iota
	Text
	Boolean
)

// Unknown is a value that the workflow does not determine.
type Unknown struct {
	// Name identifies it. Label, if set, is a better name for people.
	Name, Label string
	Type        Type
	// Among lists all the values that it can have, if they are few.
	Among []string
	// Doubt means that only one value can really occur and the model cannot tell which.
	Doubt bool
	// decoded marks what fromJSON made of it.
	decoded bool
}

// Open is a value that waits for the answer to a question.
type Open struct {
	Question *Question
	// Among lists all the values that it can take, if they are few.
	Among []string
	// truthy is set if every answer leaves it equally truthy.
	truthy *bool
}

// JSON is what toJSON gave. It stays a tree until its text is needed.
type JSON struct{ Of Value }

// joined is text of which some parts are not known.
type joined []Value

func (Null) isValue()    {}
func (Bool) isValue()    {}
func (Number) isValue()  {}
func (String) isValue()  {}
func (*Array) isValue()  {}
func (*Object) isValue() {}
func (Unknown) isValue() {}
func (Open) isValue()    {}
func (JSON) isValue()    {}
func (joined) isValue()  {}

// Set adds or replaces a property, and returns o.
func (o *Object) Set(key string, v Value) *Object {
	if o.values == nil {
		o.values = map[string]Value{}
	}
	folded := strings.ToLower(key)
	if o.values[folded] == nil {
		o.keys = append(o.keys, key)
	}
	o.values[folded] = v
	return o
}

// Has reports whether the property was set.
func (o *Object) Has(key string) bool { return o.values[strings.ToLower(key)] != nil }

// Get returns a property, and Null if there is none.
func (o *Object) Get(key string) Value {
	if v := o.values[strings.ToLower(key)]; v != nil {
		return v
	}
	if o.Rest != nil {
		return o.Rest(key)
	}
	return Null{}
}

// Keys returns the keys in the order in which they were set.
func (o *Object) Keys() []string { return o.keys }

// Clone returns a copy that can be changed.
func (o *Object) Clone() *Object {
	clone := &Object{Rest: o.Rest}
	for _, key := range o.keys {
		clone.Set(key, o.Get(key))
	}
	return clone
}

// flags are the fields of an event that are known to be true or false.
var flags = map[string]bool{
	"draft": true, "merged": true, "fork": true, "private": true, "prerelease": true,
	"forced": true, "created": true, "deleted": true, "ref_protected": true,
}

// Property is a part of u, and just as unknown.
func (u Unknown) Property(key string) Unknown {
	key = strings.ToLower(key)
	part := Unknown{Name: u.Name + "." + key, Type: u.Type, Doubt: u.Doubt}
	if u.Label != "" {
		part.Label = u.Label + "." + key
	}
	switch {
	case u.decoded:
		part.Type = Anything
	case u.Type == Anything && flags[key]:
		part.Type = Boolean
	}
	return part
}

func (u Unknown) String() string {
	if u.Label != "" {
		return u.Label
	}
	return u.Name
}

func (u Unknown) among() []string {
	if u.Type == Boolean {
		return []string{"true", "false"}
	}
	return u.Among
}

// text is a known value as GitHub writes it into a string.
func text(v Value) string {
	switch v := v.(type) {
	case Bool:
		return strconv.FormatBool(bool(v))
	case Number:
		return strconv.FormatFloat(float64(v), 'f', -1, 64)
	case String:
		return string(v)
	case *Array:
		return "Array"
	case *Object:
		return "Object"
	}
	return ""
}

// number is a known value as GitHub coerces it when types differ.
func number(v Value) float64 {
	switch v := v.(type) {
	case Null:
		return 0
	case Bool:
		if v {
			return 1
		}
		return 0
	case Number:
		return float64(v)
	case String:
		s := strings.TrimSpace(string(v))
		if s == "" {
			return 0
		}
		if n, err := strconv.ParseFloat(s, 64); err == nil && !math.IsInf(n, 0) {
			return n
		}
		if n, err := strconv.ParseInt(s, 0, 64); err == nil {
			return float64(n)
		}
	}
	return math.NaN()
}
