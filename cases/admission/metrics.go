package admission

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// metering is what a case asserts of an engine's metrics while its request is repeated.
type metering struct {
	engine *engine.Engine
	repeat int
	gauges []gauge
}

// gauge is a counter or a histogram that must rise. With a quantile, that share of what a histogram gains must be within the bound.
type gauge struct {
	name            string
	labels          map[string]string
	quantile, below float64
}

type reading struct {
	gauge
	requests int
	proof.ReadingRun
}

const mostRepeats = 10_000

func (j *judge) readMetering(r source.Reader) *metering {
	m := &metering{repeat: 1}
	if r.Has("repeat") {
		r.Require("metrics", "[{name: kyverno_policy_results_total}]")
		if m.repeat, _ = strconv.Atoi(r.Text("repeat")); m.repeat < 1 || m.repeat > mostRepeats {
			r.Fail(r.Key("repeat").Errorf(fmt.Sprintf("give a whole number from 1 to %d", mostRepeats), "a request cannot be repeated that often"))
		}
	}
	if !r.Has("metrics") {
		return nil
	}
	for _, n := range r.List("metrics") {
		entry := r.Enter(n, "an entry of `metrics`", "name", "labels", "quantile", "below")
		entry.Require("name", "kyverno_policy_results_total")
		g := gauge{name: entry.Text("name"), labels: (&source.Node{Fields: entry.Map("labels")}).Strings()}
		g.quantile, _ = strconv.ParseFloat(entry.Text("quantile"), 64)
		g.below, _ = strconv.ParseFloat(entry.Text("below"), 64)
		if (entry.Has("quantile") || entry.Has("below")) && (g.quantile <= 0 || g.quantile > 1 || g.below <= 0) {
			r.Fail(n.Errorf("write them like `quantile: 0.99, below: 0.5`", "`quantile` is a share and `below` a bound, and each needs the other"))
		}
		m.gauges = append(m.gauges, g)
	}
	i := slices.IndexFunc(j.engines(), func(e *engine.Engine) bool { return e.Metered != nil })
	if i < 0 || len(m.gauges) == 0 {
		r.Fail(r.Key("metrics").Errorf("name a metric of Kyverno's in a suite with its policies, or remove the key", "there is no metric to read"))
		return nil
	}
	m.engine = j.engines()[i]
	return m
}

func (t *trial) meter(ctx context.Context, r *ruling) (err error) {
	for _, g := range t.working() {
		if g.Engine == r.metering.engine {
			r.readings, err = r.metering.measure(func() ([][]byte, error) {
				page, err := g.running.(engine.Meter).Metrics(ctx)
				return [][]byte{page}, err
			}, func() error {
				_, err := t.send(ctx, r.request)
				return err
			})
		}
	}
	return err
}

func (m *metering) intend(intent *live.Intent) {
	intent.Needs(m.engine.Metered.Namespace, schema.GroupResource{Resource: "pods"}, "list")
	intent.Needs(m.engine.Metered.Namespace, schema.GroupResource{Resource: "pods/proxy"}, "get")
}

// meter asks each of the engine's pods, since any may get a request.
func (v *visit) meter(ctx context.Context, r *ruling) error {
	where := r.metering.engine.Metered
	pods := v.on.Client.CoreV1().Pods(where.Namespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: where.Selector, FieldSelector: "status.phase=" + string(corev1.PodRunning)})
	if err != nil {
		return err
	}
	r.readings, err = r.metering.measure(func() (pages [][]byte, _ error) {
		for _, pod := range list.Items {
			page, err := pods.ProxyGet("http", pod.Name, strconv.Itoa(where.Port), "metrics", nil).DoRaw(ctx)
			if err != nil {
				return nil, fmt.Errorf("reading the metrics of %s: %w", pod.Name, err)
			}
			pages = append(pages, page)
		}
		return pages, nil
	}, func() error {
		_, err := v.send(ctx, r.request)
		return err
	})
	return err
}

// measure stops early once so many were slow that the rest could not make up for it.
func (m *metering) measure(scrape func() ([][]byte, error), send func() error) (gained []reading, _ error) {
	before, err := m.read(scrape)
	for sent, next := 1, 4; err == nil && sent <= m.repeat; sent++ {
		if err = send(); err != nil || sent != next && sent != m.repeat {
			continue
		}
		next *= 4
		gained, err = m.read(scrape)
		lost := false
		for i := range gained {
			g := &gained[i]
			g.requests, g.Counted, g.Above = sent, g.Counted-before[i].Counted, g.Above-before[i].Above
			lost = lost || g.Above > (1-g.quantile)*g.Counted*float64(m.repeat)/float64(sent)
		}
		if lost {
			break
		}
	}
	return gained, err
}

func (m *metering) read(scrape func() ([][]byte, error)) ([]reading, error) {
	pages, err := scrape()
	if err != nil {
		return nil, err
	}
	all := make([]reading, len(m.gauges))
	for i, g := range m.gauges {
		all[i].gauge = g
	}
	for _, page := range pages {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
		if err != nil {
			return nil, unsendable{fmt.Errorf("the engine's metrics cannot be read: %w", err)}
		}
		for i := range all {
			for _, series := range families[all[i].name].GetMetric() {
				all[i].add(series)
			}
		}
	}
	return all, nil
}

func (r *reading) add(series *dto.Metric) {
	for name, value := range r.labels {
		if !slices.ContainsFunc(series.GetLabel(), func(l *dto.LabelPair) bool { return l.GetName() == name && l.GetValue() == value }) {
			return
		}
	}
	count, within := series.GetCounter().GetValue()+float64(series.GetHistogram().GetSampleCount()), 0.0
	for _, bucket := range series.GetHistogram().GetBucket() {
		if bucket.GetUpperBound() <= r.below {
			within = max(within, float64(bucket.GetCumulativeCount()))
		}
	}
	if r.Counted += count; r.quantile > 0 {
		r.Above += count - within
	}
}

func (g gauge) String() string {
	if len(g.labels) == 0 {
		return g.name
	}
	return g.name + "{" + labels.Set(g.labels).String() + "}"
}

// misread says which metric is not as it must be, if one is not.
func (m *metering) misread(rulings []ruling) string {
	for _, r := range rulings {
		if m != nil && len(r.readings) == 0 {
			return m.engine.Name + " serves no metrics"
		}
		for _, one := range r.readings {
			switch {
			case one.Counted <= 0:
				return fmt.Sprintf("%s did not rise", one.gauge)
			case one.Above > (1-one.quantile)*one.Counted:
				return fmt.Sprintf("the %v quantile of %s is not below %v", one.quantile, one.gauge, one.below)
			}
		}
	}
	return ""
}

func recordReadings(readings []reading) (all []proof.Reading) {
	for _, r := range readings {
		all = append(all, proof.Reading{Metric: r.String(), Requests: r.requests, Volatile: &r.ReadingRun})
	}
	return all
}
