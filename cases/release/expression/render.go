package expression

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// Filler gives the text that stands for an Unknown or an Open, which may be part of a JSON document.
type Filler func(v Value, inJSON bool) string

// Render is v as GitHub writes it into a string.
func (f *Facts) Render(v Value, fill Filler) string {
	switch v := f.Resolve(v).(type) {
	case Unknown, Open:
		return fill(v, false)
	case JSON:
		var b strings.Builder
		f.encode(&b, v.Of, "\n", fill)
		return b.String()
	case joined:
		var b strings.Builder
		for _, part := range v {
			b.WriteString(f.Render(part, fill))
		}
		return b.String()
	default:
		return text(v)
	}
}

// encode writes JSON in GitHub's layout, on which a script that uses grep depends.
func (f *Facts) encode(b *strings.Builder, v Value, newline string, fill Filler) {
	members := func(brackets string, count int, write func(i int)) {
		b.WriteByte(brackets[0])
		for i := range count {
			if i > 0 {
				b.WriteByte(',')
			}
			b.WriteString(newline + "  ")
			write(i)
		}
		if count > 0 {
			b.WriteString(newline)
		}
		b.WriteByte(brackets[1])
	}
	switch v := f.Resolve(v).(type) {
	case Null:
		b.WriteString("null")
	case Bool, Number:
		b.WriteString(text(v))
	case *Array:
		members("[]", len(v.Items), func(i int) { f.encode(b, v.Items[i], newline+"  ", fill) })
	case *Object:
		members("{}", len(v.keys), func(i int) {
			b.WriteString(quote(v.keys[i]) + ": ")
			f.encode(b, v.Get(v.keys[i]), newline+"  ", fill)
		})
	default:
		b.WriteString(quote(f.Render(v, func(part Value, _ bool) string { return fill(part, true) })))
	}
}

func quote(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return `"` + s + `"`
	}
	quoted, _ := json.Marshal(s) // any string can be written
	return string(quoted)
}

// Text returns v's text, if all of it is known.
func (f *Facts) Text(v Value) (string, bool) {
	s, known := f.flatten(joined{v}).(String)
	return string(s), known
}

// flatten makes one String, Unknown or Open of a text that is in parts.
func (f *Facts) flatten(v Value) Value {
	switch v = f.Resolve(v); v.(type) {
	case JSON, joined:
	default:
		return v
	}
	var open *Question
	var unknown *Unknown
	rendered := f.Render(v, func(part Value, _ bool) string {
		switch part := part.(type) {
		case Open:
			if open == nil {
				open = part.Question
			}
		case Unknown:
			if part.among() != nil && open == nil {
				open = f.ask(part, relates, "").Question
			}
			unknown = &Unknown{Type: Text, Doubt: part.Doubt || unknown != nil && unknown.Doubt, Label: "a text made of " + part.String()}
			return "<" + part.Name + ">"
		}
		return ""
	})
	switch {
	case open != nil:
		return Open{Question: open}
	case unknown != nil:
		unknown.Name = rendered
		return *unknown
	}
	return String(rendered)
}

// StringOf converts v to text, and keeps an unknown text's identity.
func (f *Facts) StringOf(v Value) Value {
	switch v := f.Resolve(v).(type) {
	case Unknown:
		if v.decoded = false; v.Type == Boolean {
			return joined{v}
		}
		return v
	case Open:
		return Open{Question: v.Question, Among: v.Among}
	case JSON, joined:
		return v
	default:
		return String(text(v))
	}
}

// concat joins values into one text.
func (f *Facts) concat(parts []Value) Value {
	if len(parts) == 1 {
		return f.StringOf(parts[0])
	}
	var b strings.Builder
	for _, part := range parts {
		s, known := f.StringOf(part).(String)
		if !known {
			return joined(parts)
		}
		b.WriteString(string(s))
	}
	return String(b.String())
}

// Decode is fromJSON. Objects keep the order of their keys, which names a matrix's checks.
func Decode(document string) (Value, error) {
	if !json.Valid([]byte(document)) {
		return nil, errors.New("fromJSON is given " + quote(document) + ", which is not JSON")
	}
	return decode(json.NewDecoder(strings.NewReader(document)))
}

func decode(d *json.Decoder) (Value, error) {
	token, err := d.Token()
	switch token := token.(type) {
	case bool:
		return Bool(token), nil
	case float64:
		return Number(token), nil
	case string:
		return String(token), nil
	case json.Delim:
		var items []Value
		for d.More() {
			item, err := decode(d)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if _, err := d.Token(); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if token == '[' {
			return &Array{Items: items}, nil
		}
		object := &Object{}
		for i := 0; i+1 < len(items); i += 2 {
			object.Set(text(items[i]), items[i+1])
		}
		return object, nil
	}
	return Null{}, err
}
