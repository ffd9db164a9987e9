package gatekeeper

import (
	"context"
	"fmt"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Gatekeeper judges by caches of its own. A constraint that matches only
// teeth's probes says in its violations what those caches hold.

const (
	probeGroup     = "gatekeeper.teeth.invalid"
	probeNamespace = "teeth-gatekeeper"
	sentinelKind   = "TeethSentinel"
)

const sentinelRego = `package sentinel

violation[{"msg": msg}] {
	msg := input.review.namespaceObject.metadata.labels.nonce
}

violation[{"msg": msg}] {
	input.review.name == "inventory"
	object := data.inventory.cluster[version][kind][name]
	msg := concat(" ", [version, kind, "", name, object.metadata.resourceVersion])
}

violation[{"msg": msg}] {
	input.review.name == "inventory"
	object := data.inventory.namespace[namespace][version][kind][name]
	msg := concat(" ", [version, kind, namespace, name, object.metadata.resourceVersion])
}
`

func (g *gatekeeper) postSentinels(ctx context.Context) error {
	template := world.Object(`{apiVersion: %s/v1, kind: ConstraintTemplate, metadata: {name: %s}, spec: {
		crd: {spec: {names: {kind: %s}}}, targets: [{target: admission.k8s.gatekeeper.sh, rego: %q}]}}`,
		templates, strings.ToLower(sentinelKind), sentinelKind, sentinelRego)
	constraint := world.Object(`{apiVersion: %s/v1beta1, kind: %s, metadata: {name: sentinel}, spec: {
		enforcementAction: dryrun, match: {kinds: [{apiGroups: [%s], kinds: [Probe]}]}}}`, constraints, sentinelKind, probeGroup)
	for _, object := range []*source.Node{template, constraint} {
		if err := g.fill(ctx, []*source.Node{object}); err != nil {
			return fmt.Errorf("installing the sentinel: %v", err) //nolint:errorlint // no refusal of a suite's object
		}
	}
	g.annex = g.Server.World.Annex() // the sentinels stay
	return g.Server.World.Apply(ctx, world.Object(`{apiVersion: %s/v1, kind: Marker, metadata: {name: marker}}`, probeGroup))
}

// probe returns what the sentinel says of an object of the given name. It reports false if a Config exempts the namespace.
func (g *gatekeeper) probe(ctx context.Context, namespace, name string) (said map[string]bool, heard bool, err error) {
	if _, err := g.webhook.journal.next(); err != nil {
		return nil, false, err
	}
	answer, err := g.consult(ctx, world.Object(`{apiVersion: %s/v1, kind: Probe, metadata: {namespace: %q, name: %s}}`, probeGroup, namespace, name))
	if err != nil {
		return nil, false, err
	}
	records, err := g.webhook.journal.next()
	said = map[string]bool{}
	for _, r := range records {
		if r.Event == violationEvent && r.ConstraintKind == sentinelKind {
			said[strings.TrimPrefix(r.Message, violationPrefix)] = true
		}
	}
	return said, !strings.Contains(answer.Result.Message, "ignored by Gatekeeper config"), err
}

// awaitNamespaces returns when Gatekeeper has every change to a namespace so far.
func (g *gatekeeper) awaitNamespaces(ctx context.Context) error {
	g.nonce++
	nonce := fmt.Sprint("n", g.nonce)
	if err := g.Server.World.Apply(ctx, world.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {nonce: %s}}}`, probeNamespace, nonce)); err != nil {
		return err
	}
	return world.Await(ctx, "Gatekeeper to see the namespaces", func() (bool, error) {
		said, heard, err := g.probe(ctx, probeNamespace, "namespaces")
		return said[nonce] || !heard, err
	})
}
