package telemetry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/collector"
	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

type session struct {
	*judge
	*collector.Collector
}

func (j *judge) Open(ctx context.Context, fleet *clusters.Fleet) (cases.Session, error) {
	c, err := fleet.Collector(ctx)
	if err != nil {
		return nil, err
	}
	return &session{j, c}, nil
}

func (s *session) Cluster() clusters.Description {
	return clusters.Description{Name: clusters.None, Components: []proof.Component{{Name: components.Otelcol, Version: s.Version}}}
}

func (s *session) Try(ctx context.Context, variant cases.Variant) (all []proof.Observation, err error) {
	for _, c := range s.cases {
		o := proof.Observation{Case: c.Name, Status: proof.Failed, Record: proof.Record{Traces: new(proof.Traces)}}
		o.Observed, err = s.observe(ctx, c, variant.Policies, o.Traces)
		share := 100 * float64(o.Traces.Out) / float64(max(1, o.Traces.In))
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			o.Status, o.Observed, o.Detail = proof.CaseError, "", err.Error()
		case o.Observed == proof.Invalid && c.Expect != proof.Invalid && variant.Narrow: // a mutant that would not install is no catch
			return nil, cases.Refuse(errors.New(o.Traces.Objection))
		case o.Observed != c.Expect:
			o.Detail = fmt.Sprintf("expected %s, but %s", c.Expect, story(o.Observed, *o.Traces))
		case share < c.least || share > c.most:
			o.Detail = fmt.Sprintf("expected %v%% to %v%%, but %s", c.least, c.most, story(o.Observed, *o.Traces))
		default:
			o.Status = proof.Passed
		}
		all = append(all, o)
	}
	return all, nil
}

func story(verdict proof.Verdict, t proof.Traces) string {
	switch verdict {
	case proof.Valid:
		return "the Collector finds the configuration valid"
	case proof.Invalid:
		return "the Collector finds the configuration invalid: " + t.Objection
	case proof.Unheard:
		return "no traces pipeline has an OTLP receiver for " + t.Protocol
	default:
		return fmt.Sprintf("%d of %d traces came out at %s", t.Out, t.In, t.Exporter)
	}
}

func (s *session) observe(ctx context.Context, c *telemetryCase, policies []*source.Node, seen *proof.Traces) (_ proof.Verdict, err error) {
	config := configuration(policies, c.config)
	if config == nil {
		return "", fmt.Errorf("%s is no longer a Collector's configuration", c.config)
	}
	variables := map[string]string{}
	maps.Copy(variables, environment(slices.Concat(policies, s.suite.Setup), c.envFrom).Get("data").Strings())
	maps.Copy(variables, c.env)
	var env []string
	seen.Environment = slices.Sorted(maps.Keys(variables))
	for _, name := range seen.Environment {
		env = append(env, name+"="+variables[name])
	}
	switch seen.Objection, err = s.Validate(ctx, config, env); {
	case err != nil, seen.Objection != "":
		return proof.Invalid, err
	case c.traces == 0:
		return proof.Valid, nil
	}
	if seen.Protocol, seen.Exporter = string(c.over), c.exporter; receiverFor(config, c.over) == "" {
		return proof.Unheard, nil
	}
	seen.In = c.traces
	switch seen.Out, err = s.count(ctx, c, config, env); seen.Out {
	case seen.In:
		return proof.Kept, err
	case 0:
		return proof.Lost, err
	}
	return proof.Thinned, err
}

// count sends the case's traces, and returns how many came out.
func (s *session) count(ctx context.Context, c *telemetryCase, config *source.Node, env []string) (int, error) {
	var sinks []*collector.Sink
	for range 2 {
		sink, err := collector.NewSink()
		if err != nil {
			return 0, err
		}
		defer sink.Stop()
		sinks = append(sinks, sink)
	}
	address, err := collector.FreeAddress()
	if err != nil {
		return 0, err
	}
	err = s.Run(ctx, confined(config, c, address, sinks[0].Address, sinks[1].Address), env, func(ctx context.Context) error {
		return collector.Send(ctx, c.over, address, c.traces)
	})
	return sinks[0].Arrived(c.traces), err
}
