package pods

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/clusters"
	"github.com/proof-of-teeth/teeth/clusters/kind"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

type session struct {
	*judge
	fleet   *clusters.Fleet
	cluster *kind.Cluster
	broken  bool
}

func (j *judge) Open(ctx context.Context, fleet *clusters.Fleet) (cases.Session, error) {
	if fleet.Choice != clusters.Auto && fleet.Choice != clusters.Kind {
		return nil, &cases.Skip{Reason: fmt.Sprintf("no pod runs on %s; leave out --cluster, or give `--cluster kind`", fleet.Choice)}
	}
	if lack := fleet.Lacks(clusters.Kind); lack != "" {
		return nil, &cases.Skip{Reason: lack}
	}
	cluster, err := fleet.BorrowKind(ctx, nil)
	if err != nil {
		return nil, err
	}
	return &session{judge: j, fleet: fleet, cluster: cluster}, nil
}

func (s *session) Cluster() clusters.Description {
	return clusters.Description{Name: clusters.Kind, Kubernetes: s.cluster.Kubernetes, Components: s.cluster.Components}
}

func (s *session) Close() { s.fleet.ReturnKind(!s.broken) }

func (s *session) Try(ctx context.Context, variant cases.Variant) (all []proof.Observation, _ error) {
	ctx, cancel := s.cluster.Bind(ctx)
	defer cancel()
	left := slices.DeleteFunc(slices.Clone(s.cases), func(c *podsCase) bool { return !variant.Wants(c.Name) })
	for len(left) > 0 {
		r := &run{story: left[0].story, cluster: s.cluster, objects: playable(slices.Concat(variant.Policies, s.suite.Setup)), drains: left[0].question.ends}
		if r.own { // then it is the workload itself that they judge
			r.objects = append(r.objects, slices.DeleteFunc(slices.Clone(variant.Policies), func(n *source.Node) bool {
				return !n.Is(world.AdmissionGroup, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
			})...)
		}
		fault := r.tell(ctx)
		left = slices.DeleteFunc(left, func(c *podsCase) bool {
			if c.story == r.story {
				all = append(all, r.observe(ctx, c, fault))
			}
			return c.story == r.story
		})
		if err := r.clear(ctx); err != nil {
			s.broken = true
			return nil, s.cluster.Explain(err)
		}
	}
	return all, nil
}

// nothing is the answer of a pod that has none, such as for a variable that is not set.
const nothing = "nothing"

func (r *run) observe(ctx context.Context, c *podsCase, fault error) proof.Observation {
	byPod := map[string]string{}
	for i := 0; fault == nil && i < len(r.pods); i++ {
		var answer string
		answer, fault = c.question.ask(r, ctx, &r.pods[i], c.about)
		if byPod[r.pods[i].Name] = strings.TrimSpace(answer); byPod[r.pods[i].Name] == "" {
			byPod[r.pods[i].Name] = nothing
		}
	}
	if fault != nil {
		return proof.Observation{Case: c.Name, Status: proof.CaseError, Detail: fmt.Sprintf("%s: %v", r.of, fault)}
	}
	given := slices.Compact(slices.Sorted(maps.Values(byPod)))
	o := proof.Observation{Case: c.Name, Status: proof.Passed, Observed: c.Expect, Record: proof.Record{Answers: &proof.Answers{
		Question: strings.TrimSpace(c.ask + " " + c.about), Given: given, Unaided: c.patient, Volatile: &proof.AnswersRun{Pods: byPod, SecondsToArrive: r.took.Seconds()},
	}}}
	if !slices.Equal(given, c.answers) {
		o.Status, o.Observed, o.Detail = proof.Failed, proof.Other, fmt.Sprintf("expected the pods to answer %q, but they answer %q", c.answers, given)
	}
	return o
}
