package source

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Compact is the value as JSON on one line.
func (n *Node) Compact() string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.Value()) // a tree holds only what JSON can say
	return strings.TrimSpace(b.String())
}

// YAML is the value as block YAML, with keys in their order.
func (n *Node) YAML() string {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	_ = encoder.Encode(n.toYAML()) // a tree holds only what YAML can say
	return b.String()
}

func (n *Node) toYAML() *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode}
	switch text, isText := n.value.(string); {
	case n.Shape == Map:
		y.Kind = yaml.MappingNode
		for _, f := range n.Fields {
			y.Content = append(y.Content, FromValue(f.Key.text).toYAML(), f.Value.toYAML())
		}
	case n.Shape == List:
		y.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			y.Content = append(y.Content, item.toYAML())
		}
	case isText:
		y.SetString(text)
		if _, ambiguous := oldBooleans[text]; ambiguous {
			y.Style = yaml.DoubleQuotedStyle
		}
	default:
		y.Value = n.Compact()
	}
	return y
}
