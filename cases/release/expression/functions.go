package expression

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"
)

// fewestArguments names every function that takes any.
var fewestArguments = map[string]int{
	"contains": 2, "startswith": 2, "endswith": 2, "format": 1, "join": 1, "tojson": 1, "fromjson": 1, "hashfiles": 1, "case": 3,
}

func (e *evaluator) call(n *actionlint.FuncCallNode) Value {
	name := strings.ToLower(n.Callee)
	if len(n.Args) < fewestArguments[name] {
		return e.fail(fmt.Errorf("%s has too few arguments", n.Callee))
	}
	argument := func(i int) Value { return e.Resolve(e.evaluate(n.Args[i])) }
	switch name {
	case "always":
		return Bool(true)
	case "success":
		return e.Success.value()
	case "failure":
		return e.Failure.value()
	case "cancelled":
		return e.Cancelled.value()
	case "contains":
		return e.contains(argument(0), argument(1)).value()
	case "startswith":
		return e.match(startsWith, argument(0), argument(1)).value()
	case "endswith":
		return e.match(endsWith, argument(0), argument(1)).value()
	case "format":
		return e.format(e.flatten(argument(0)), len(n.Args)-1, argument)
	case "join":
		if len(n.Args) > 1 {
			return e.join(argument(0), argument(1))
		}
		return e.join(argument(0), String(","))
	case "tojson":
		return JSON{argument(0)}
	case "fromjson":
		return e.fromJSON(argument(0))
	case "hashfiles":
		return Unknown{Name: "hashfiles(" + strings.ToLower(describe(e.flatten(argument(0)))) + ")", Type: Text}
	case "case":
		for i := 0; i+1 < len(n.Args); i += 2 {
			if t := e.Truthy(argument(i)); t == Yes {
				return argument(i + 1)
			} else if t != No {
				return t.value()
			}
		}
		return argument(len(n.Args) - 1)
	}
	return e.fail(fmt.Errorf("there is no function %s", n.Callee))
}

func (e *evaluator) contains(whole, item Value) Truth {
	switch whole := whole.(type) {
	case *Object:
		return No
	case *Array:
		found := No
		for _, member := range whole.Items {
			found = found.Or(e.Equal(member, item))
		}
		return found
	}
	return e.match(contains, whole, item)
}

var placeholder = regexp.MustCompile(`\{\{|\}\}|\{\d+\}|[^{}]+|.`)

func (e *evaluator) format(layout Value, count int, argument func(int) Value) Value {
	if vagueness(layout) > 0 {
		return joined{layout}
	}
	var parts []Value
	for _, token := range placeholder.FindAllString(text(layout), -1) {
		i, err := strconv.Atoi(strings.Trim(token, "{}"))
		switch {
		case token == "{{", token == "}}":
			parts = append(parts, String(token[:1]))
		case !strings.ContainsAny(token, "{}"):
			parts = append(parts, String(token))
		case err != nil || i >= count:
			return e.fail(fmt.Errorf("format cannot fill in %s", token))
		default:
			parts = append(parts, argument(i+1))
		}
	}
	return e.concat(parts)
}

func (e *evaluator) join(list, separator Value) Value {
	array, known := list.(*Array)
	if !known {
		return e.StringOf(list)
	}
	var parts []Value
	for i, item := range array.Items {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	return e.concat(parts)
}

func (e *evaluator) fromJSON(document Value) Value {
	if tree, serialized := document.(JSON); serialized {
		return tree.Of
	}
	switch v := e.flatten(document).(type) {
	case Open:
		return Open{Question: v.Question}
	case Unknown:
		v.decoded = v.Type != Boolean
		return v
	default:
		decoded, err := Decode(text(v))
		if err != nil {
			return e.fail(err)
		}
		return decoded
	}
}
