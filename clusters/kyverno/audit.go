package kyverno

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/engine"
	"github.com/proof-of-teeth/teeth/clusters/kyverno/policy"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const reportsController = "kyverno-reports-controller"

// Audit starts the reports controller for one scan. A witness objects to each object, so that each gets a report.
func (k *running) Audit(ctx context.Context, objects []*source.Node) (reports []engine.Report, err error) {
	reports = make([]engine.Report, len(objects))
	inboxes := map[int]inbox{}
	var kinds []any
	for i, object := range objects {
		if reports[i].Doubt, err = k.unscannable(ctx, object); err != nil {
			return nil, err
		} else if reports[i].Doubt != "" {
			continue
		}
		stored, err := k.world.Stored(ctx, object)
		if err != nil {
			return nil, err
		}
		inboxes[i] = k.tap.openInbox(stored.Get("metadata", "uid").Text())
		defer inboxes[i].close()
		kinds = append(kinds, object.Get("apiVersion").Text()+"/"+object.Ref().Kind)
	}
	if len(kinds) == 0 {
		return reports, nil
	}
	observer := world.Object(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s, annotations: {%s: none}},
		spec: {admission: false, background: true, rules: [{name: %[1]s, match: {any: [{resources: {kinds: %[3]s}}]}, validate: {deny: {}}}]}}`,
		witness, autogenAnnotation, source.FromValue(kinds).Compact())
	if err := errors.Join(k.posted.Put(ctx, observer), k.dropLease(ctx, reportsController)); err != nil {
		return nil, errors.New(err.Error()) // no refusal of the suite's
	}
	k.gateway.Refused()
	scanner, err := k.run(ctx, components.KyvernoReports, reportsController, nil,
		"--admissionReports=false", "--aggregateReports=false", "--validatingAdmissionPolicyReports=false")
	if err != nil {
		return nil, err
	}
	defer scanner.Kill()
	for i, in := range inboxes {
		entries, err := in.await(ctx, func(e entry) bool { return e.Rule == witness })
		if err != nil {
			return nil, err
		}
		reports[i] = k.scanReport(entries)
	}
	if hosts := k.gateway.Refused(); len(hosts) > 0 {
		for i := range reports {
			reports[i].Doubt = egressDoubt(hosts)
		}
	}
	return reports, nil
}

// unscannable says why the reports controller would never see the object, if it would not.
func (k *running) unscannable(ctx context.Context, object *source.Node) (string, error) {
	resource, err := k.world.Resource(object)
	if err != nil {
		return "", err
	}
	review := world.Object(`{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: %q, resourceAttributes: {verb: watch, group: %q, resource: %q}}}`,
		account(reportsController), resource.Group, resource.Resource)
	said, err := k.world.REST().Post().AbsPath("/apis/authorization.k8s.io/v1/subjectaccessreviews").Body([]byte(review.Compact())).DoRaw(ctx)
	if err != nil || strings.Contains(string(said), `"allowed":true`) {
		return "", err
	}
	return fmt.Sprintf("Kyverno's reports controller may not read %s; add a ClusterRole to `setup` that lets it get, list and watch them, "+
		"with the label rbac.kyverno.io/aggregate-to-reports-controller: \"true\"", resource.Resource), nil
}

// scanReport traces a scan's entries. It records whatever objects, whatever its action.
func (k *running) scanReport(entries []entry) engine.Report {
	report := engine.Report{Reached: true}
	for _, e := range entries {
		i := slices.IndexFunc(k.own, func(p *source.Node) bool {
			family := policy.FamilyOf(p)
			return policy.Key(p) == e.Policy && (e.Source == "Kyverno"+string(family) || e.Source == name && family == policy.Classic)
		})
		if i < 0 {
			continue
		}
		if rule, ok := policy.FindRule(k.own[i], e.Rule); ok {
			report.Results = append(report.Results, ruleResult(rule, effect(e.Result, false, false, true), e.Message))
		} else {
			report.Results = append(report.Results, celResult(k.own[i], e, effect(e.Result, false, false, true)))
		}
	}
	return report
}
