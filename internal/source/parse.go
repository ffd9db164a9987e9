package source

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds a file with its aliases expanded. The largest CRDs in
// use have about a tenth of this.
const maxNodes = 2_000_000

// maxDepth bounds nesting. The deepest CRDs in use have about a tenth of this.
const maxDepth = 500

const yamlCure = "fix the YAML at or just above this line: indent with spaces, close every quote and bracket, " +
	"and quote text that holds `: ` or starts with a symbol"

// Parse reads each document of the file that is not empty, and fills in values.
func (f *File) Parse(values Values) ([]*Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(maskReferences(f.text)))
	p := parser{file: f, values: values, scanner: newScanner(f.text), anchored: map[*yaml.Node]*Node{}}
	var roots []*Node
	for nodes := 0; ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			f.parsed = true
			return roots, nil
		}
		if err != nil {
			return nil, f.syntaxError(err)
		}
		root, err := p.convert(document.Content[0])
		if err != nil {
			return nil, err
		}
		if nodes += root.size; nodes > maxNodes {
			return nil, root.Errorf("split the file, or use fewer aliases", "this file has more than %d nodes once its aliases are expanded", maxNodes)
		}
		if !root.IsNull() {
			concealSecrets(root)
			roots = append(roots, root)
		}
	}
}

var (
	yamlErrorLine = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

func (f *File) syntaxError(err error) error {
	fault := &Error{File: f.Shown, Line: 1, Problem: "not valid YAML: " + err.Error(), Cure: yamlCure}
	m := yamlErrorLine.FindStringSubmatch(err.Error())
	if m == nil {
		return fault
	}
	fault.Problem = "not valid YAML: " + m[2]
	if line, err := strconv.Atoi(m[1]); err == nil {
		fault.Line = line
	}
	if anchor := unknownAnchor.FindStringSubmatch(m[2]); anchor != nil {
		before, _, _ := strings.Cut(f.text, "*"+anchor[1])
		fault.Line = strings.Count(before, "\n") + 1
		fault.Cure = "define &" + anchor[1] + " above this line, or quote the text if the * is meant literally"
	}
	if strings.Contains(m[2], "UTF-8") || strings.Contains(m[2], "control characters") {
		fault.Cure = "save the file as UTF-8 text"
	}
	if len(f.origins) > 0 {
		file, line := f.place(fault.Line)
		fault.File, fault.Line, fault.Problem = file.Shown, line, "as rendered, this is "+fault.Problem
	}
	return fault
}

type parser struct {
	file     *File
	values   Values
	scanner  scanner
	anchored map[*yaml.Node]*Node
	depth    int
}

func (p *parser) convert(y *yaml.Node) (*Node, error) {
	n := &Node{file: p.file, line: y.Line, flow: y.Style&yaml.FlowStyle != 0, verbatim: true, size: 1}
	n.span.start = p.scanner.offset(y.Line, y.Column)
	if p.depth++; p.depth > maxDepth {
		return nil, n.Errorf("flatten it", "this value is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	var err error
	switch y.Kind {
	case yaml.AliasNode:
		target, done := p.anchored[y.Alias]
		if !done {
			return nil, n.Errorf("an anchor cannot be used inside itself", "*%s refers to itself", y.Value)
		}
		alias := *target
		alias.verbatim = false
		p.scanner.passTo(n.span.start + 1 + len(y.Value))
		return &alias, nil
	case yaml.MappingNode:
		n.Shape = Map
		err = p.fillMap(n, y)
	case yaml.SequenceNode:
		n.Shape = List
		err = p.fillList(n, y)
	default:
		n.span.end = p.scanner.passScalar(n.span.start, y)
		n, err = p.fillScalar(n, y)
	}
	if err != nil {
		return nil, err
	}
	if n.size > maxNodes {
		return nil, n.Errorf("split the document, or use fewer aliases",
			"this value has more than %d nodes once its aliases are expanded", maxNodes)
	}
	if y.Anchor != "" {
		n.verbatim = false // an edit here would show as one to every alias
		p.anchored[y] = n
	}
	return n, nil
}

func (p *parser) fillList(n *Node, y *yaml.Node) error {
	p.scanner.open(n)
	for _, child := range y.Content {
		item, err := p.convert(child)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
		n.size += item.size
	}
	p.scanner.close(n)
	return nil
}

func (p *parser) fillMap(n *Node, y *yaml.Node) error {
	p.scanner.open(n)
	var inherited []Field
	seen := make(map[string]*Node, len(y.Content)/2)
	for i := 0; i < len(y.Content); i += 2 {
		key, err := p.convert(y.Content[i])
		if err != nil {
			return err
		}
		value, err := p.convert(y.Content[i+1])
		if err != nil {
			return err
		}
		n.size += value.size
		switch first := seen[key.text]; {
		case key.Shape != Scalar:
			return key.Errorf("quote the text; if it is a template such as {{ .Values.x }}, render it first", "a key must be text")
		case y.Content[i].Tag == "!!merge":
			fields, err := merged(value)
			if err != nil {
				return err
			}
			inherited = append(inherited, fields...)
			n.verbatim = false
		case first != nil:
			return key.Errorf("keep one of them; if these are two objects, put `---` between them",
				"the key %q is given twice, first on line %d", key.text, first.line)
		default:
			seen[key.text] = key
			n.Fields = append(n.Fields, Field{key, value})
		}
	}
	for _, f := range inherited {
		if seen[f.Key.text] == nil {
			seen[f.Key.text] = f.Key
			n.Fields = append(n.Fields, f)
		}
	}
	p.scanner.close(n)
	return nil
}

// merged returns the fields that `<<: value` brings in, the strongest first.
func merged(value *Node) ([]Field, error) {
	maps := []*Node{value}
	if value.Shape == List {
		maps = value.Items
	}
	var fields []Field
	for _, m := range maps {
		if m.Shape != Map {
			return nil, m.Errorf("give it a map, such as *defaults", "`<<` can only merge maps")
		}
		fields = append(fields, m.Fields...)
	}
	return fields, nil
}

func (p *parser) fillScalar(n *Node, y *yaml.Node) (*Node, error) {
	n.written = unmaskReferences(y.Value)
	n.plain = y.Style == 0
	if whole := p.values.whole(n); whole != nil {
		return whole, nil
	}
	n.text = p.values.Fill(n.written)
	switch {
	case n.plain:
		n.value = resolve(&yaml.Node{Kind: yaml.ScalarNode, Value: n.text})
	case y.Style&yaml.TaggedStyle != 0:
		n.value = resolve(&yaml.Node{Kind: yaml.ScalarNode, Value: n.text, Tag: y.Tag})
	default:
		n.value = n.text
	}
	if f, ok := n.value.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return nil, n.Errorf(fmt.Sprintf("write %q if it is text", n.text), "JSON has no number %s", n.text)
	}
	return n, nil
}

// oldBooleans are booleans to kubectl, which reads YAML 1.1, and text to the parser used here.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// resolve gives a scalar the value that kubectl would send for it.
func resolve(y *yaml.Node) any {
	if b, ok := oldBooleans[y.Value]; ok && y.Tag == "" {
		return b
	}
	var v any
	if tag := y.ShortTag(); tag == "!!str" || tag == "!!timestamp" || y.Decode(&v) != nil {
		return y.Value
	}
	switch number := v.(type) {
	case int:
		return int64(number)
	case uint64:
		return float64(number)
	case float64:
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number)
		}
	}
	return v
}
