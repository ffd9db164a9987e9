// Package telemetry judges an OpenTelemetry Collector's configuration with the real Collector.
package telemetry

import (
	"slices"
	"strconv"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/collector"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the telemetry case.
var Kind = cases.Kind{
	Name:     "telemetry",
	Verbs:    []string{"collect"},
	Verdicts: []proof.Verdict{proof.Valid, proof.Invalid, proof.Kept, proof.Thinned, proof.Lost, proof.Unheard},
	Reads:    isConfiguration,
	Start:    start,
	New:      func(s *cases.Suite) cases.Judge { return &judge{suite: s} },
}

// judge is also the one stage of its cases, since they need no world.
type judge struct {
	suite *cases.Suite
	cases []*telemetryCase
}

type telemetryCase struct {
	proof.Case
	// config is the label of the configuration, and envFrom names a ConfigMap.
	config, envFrom string
	env             map[string]string
	// traces is zero where the configuration is only validated.
	traces int
	over   collector.Protocol
	// exporter is the one whose traces are counted.
	exporter string
	// least and most bound the percentage that comes out.
	least, most float64
}

const mostTraces = 1_000_000

func (j *judge) Add(common proof.Case, verb string, row source.Reader) {
	r := row.Enter(row.Node.Get(verb), "`collect`", "config", "envFrom", "env", "traces", "over", "exporter", "percent")
	c := &telemetryCase{Case: common, envFrom: r.Text("envFrom"), env: map[string]string{}, over: collector.GRPC, most: 100}
	for _, f := range r.Map("env") {
		c.env[f.Key.Text()] = f.Value.Text()
	}
	if c.envFrom != "" && environment(slices.Concat(j.suite.Policies, j.suite.Setup), c.envFrom) == nil {
		r.Fail(r.Key("envFrom").Errorf("name a ConfigMap of the suite as ConfigMap/NAME", "there is no %s", c.envFrom))
	}
	var labels []string
	for _, policy := range j.suite.Policies {
		if isConfiguration(policy) {
			labels = append(labels, policy.Label())
		}
	}
	if c.config = only(r, "config", "Collector configuration among the policies", labels); r.Err() != nil {
		return
	}
	if c.Expect != proof.Valid && c.Expect != proof.Invalid {
		c.readTraces(r, configuration(j.suite.Policies, c.config))
	}
	for _, key := range []string{"traces", "over", "exporter", "percent"} {
		if r.Has(key) && (c.traces == 0 || key == "percent" && c.Expect != proof.Thinned) {
			r.Fail(r.Key(key).Errorf("remove it, or change `expect`", "`%s` has no effect on a case that expects %s", key, c.Expect))
		}
	}
	j.cases = append(j.cases, c)
}

// only reads a key that may be left out where there is just one choice.
func only(r source.Reader, key, what string, choices []string) string {
	switch {
	case len(choices) == 0:
		r.Fail(r.Node.Errorf("add one", "there is no %s", what))
		return ""
	case len(choices) == 1 && !r.Has(key):
		return choices[0]
	}
	r.Require(key, choices[0])
	return source.Choice(r, key, choices...)
}

func (c *telemetryCase) readTraces(r source.Reader, config *source.Node) {
	r.Require("traces", "1000")
	if c.traces, _ = strconv.Atoi(r.Text("traces")); r.Err() == nil && (c.traces < 1 || c.traces > mostTraces) {
		r.Fail(r.Key("traces").Errorf("give a whole number from 1 to "+strconv.Itoa(mostTraces), "that many traces cannot be sent"))
	}
	if r.Has("over") {
		c.over = source.Choice(r, "over", collector.GRPC, collector.HTTP)
	}
	c.exporter = only(r, "exporter", "exporter in a traces pipeline", used(config, "exporters"))
	if !r.Has("percent") {
		return
	}
	var bounds []float64
	if err := r.Node.Get("percent").Decode(&bounds); err != nil || len(bounds) != 2 || bounds[0] > bounds[1] {
		r.Fail(r.Key("percent").Errorf("write it like [5, 15]", "`percent` is the least and the most that may come out"))
		return
	}
	c.least, c.most = bounds[0], bounds[1]
}

func (j *judge) Plan() ([]cases.Stage, error) {
	if len(j.cases) == 0 {
		return nil, nil
	}
	return []cases.Stage{j}, nil
}

func (j *judge) Cases() (names []string) {
	for _, c := range j.cases {
		names = append(names, c.Name)
	}
	return names
}

func (j *judge) Check(mutants.Sabotage) error { return nil }

func (j *judge) NotObserved() []string {
	if len(j.cases) == 0 {
		return nil
	}
	return []string{"traces enter on loopback without TLS or authentication, and a local sink takes the place of each exporter; the rest of a Collector's configuration is only validated"}
}

func start(policies []*source.Node) (begun cases.Start) {
	for _, policy := range policies {
		if !isConfiguration(policy) {
			continue
		}
		begun.Rows = append(begun.Rows, cases.Row("name", policy.Label()+" is valid", "collect", cases.Row("config", policy.Label()), "expect", string(proof.Valid)))
		for _, exporter := range used(policy, "exporters") {
			for _, over := range []collector.Protocol{collector.GRPC, collector.HTTP} {
				collect := cases.Row("config", policy.Label(), "traces", 1000, "over", string(over), "exporter", exporter)
				begun.Rows = append(begun.Rows, cases.Row("name", policy.Label()+" from "+string(over)+" to "+exporter, "collect", collect, "expect", string(proof.Kept)))
			}
		}
	}
	begun.Guessed = true
	return begun
}
