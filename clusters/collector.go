package clusters

import (
	"context"
	"os"

	"github.com/proof-of-teeth/teeth/clusters/collector"
	"github.com/proof-of-teeth/teeth/clusters/components"
)

// Collector returns the user's own OpenTelemetry Collector, or else the pinned one.
func (f *Fleet) Collector(ctx context.Context) (*collector.Collector, error) {
	if program := os.Getenv("TEETH_COLLECTOR"); program != "" {
		return collector.Open(ctx, program)
	}
	installed, err := f.component(ctx, components.Collector())
	if err != nil {
		return nil, err
	}
	return collector.Open(ctx, installed.Path(components.Otelcol))
}
