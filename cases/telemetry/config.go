package telemetry

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/collector"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var pipelines = source.Keys("service", "pipelines")

func isConfiguration(document *source.Node) bool {
	return document.Get("kind") == nil && document.Get("receivers") != nil && document.Get("service") != nil
}

func configuration(policies []*source.Node, label string) *source.Node {
	if i := slices.IndexFunc(policies, func(p *source.Node) bool { return isConfiguration(p) && p.Label() == label }); i >= 0 {
		return policies[i]
	}
	return nil
}

func environment(objects []*source.Node, name string) *source.Node {
	if i := slices.IndexFunc(objects, func(n *source.Node) bool { return n.Is("", "ConfigMap") && n.Ref().Named(name) }); i >= 0 {
		return objects[i]
	}
	return nil
}

// typeOf is the part of a component's id before its name.
func typeOf(id string) string {
	kind, _, _ := strings.Cut(id, "/")
	return kind
}

func tracePipelines(config *source.Node) []source.Field {
	return slices.DeleteFunc(slices.Clone(config.At(pipelines).Entries()), func(f source.Field) bool { return typeOf(f.Key.Text()) != "traces" })
}

// used lists the components of one class that traces pipelines name, without connectors.
func used(config *source.Node, class string) (ids []string) {
	for _, pipeline := range tracePipelines(config) {
		for _, id := range pipeline.Value.Get(class).Texts() {
			if config.Get("connectors", id) == nil && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// receiverFor is the first OTLP receiver that takes traces over the protocol, or is empty.
func receiverFor(config *source.Node, over collector.Protocol) string {
	for _, id := range used(config, "receivers") {
		if typeOf(id) == "otlp" && config.Get("receivers", id, "protocols", string(over)) != nil {
			return id
		}
	}
	return ""
}

// confined is the way of traces through a configuration, from one receiver on loopback to sinks.
// Its processors and connectors are the author's. Nothing else that could listen or call out is left.
func confined(config *source.Node, c *telemetryCase, address, counted, others string) *source.Node {
	receiver := receiverFor(config, c.over)
	sink := func(address string) any {
		return map[string]any{"endpoint": address, "compression": "none", "tls": map[string]any{"insecure": true}}
	}
	kept := map[string]any{}
	// A pipeline is live if the receiver feeds it, or a connector that a live one feeds.
	for fed, grew := []string{receiver}, true; grew; {
		grew = false
		for _, pipeline := range config.At(pipelines).Entries() {
			name := pipeline.Key.Text()
			receivers := slices.DeleteFunc(pipeline.Value.Get("receivers").Texts(), func(id string) bool {
				return !slices.Contains(fed, id) || id == receiver && typeOf(name) != "traces"
			})
			if len(receivers) == 0 {
				continue
			}
			var exporters []string
			for _, id := range pipeline.Value.Get("exporters").Texts() {
				switch {
				case config.Get("connectors", id) != nil:
					if !slices.Contains(fed, id) {
						fed, grew = append(fed, id), true
					}
				case id == c.exporter && typeOf(name) == "traces":
					id = "otlp/counted"
				default:
					id = "otlp/others"
				}
				exporters = append(exporters, id)
			}
			slices.Sort(exporters)
			kept[name] = map[string]any{"receivers": values(receivers), "processors": pipeline.Value.Get("processors").Value(), "exporters": values(slices.Compact(exporters))}
		}
	}
	return source.FromValue(map[string]any{
		"receivers":  map[string]any{receiver: map[string]any{"protocols": map[string]any{string(c.over): map[string]any{"endpoint": address}}}},
		"processors": config.Get("processors").Value(),
		"connectors": config.Get("connectors").Value(),
		"exporters":  map[string]any{"otlp/counted": sink(counted), "otlp/others": sink(others)},
		"service":    map[string]any{"pipelines": kept, "telemetry": map[string]any{"metrics": map[string]any{"level": "none"}}},
	})
}

func values(texts []string) (all []any) {
	for _, text := range texts {
		all = append(all, text)
	}
	return all
}
