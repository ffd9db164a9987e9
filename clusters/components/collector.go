package components

// Otelcol is the program of the OpenTelemetry Collector.
const Otelcol = "otelcol"

// Collector is the OpenTelemetry Collector, with the parts that its pin assembles.
func Collector() Component {
	version := pinnedVersion("collector", "go.opentelemetry.io/collector/otelcol")
	return Component{
		Name: "collector", Key: "collector", Version: version, Minutes: 4,
		Programs: []Program{{Name: Otelcol, Version: version, pin: "collector", pkg: ".", stamps: []string{"main.version=" + version}}},
	}
}
