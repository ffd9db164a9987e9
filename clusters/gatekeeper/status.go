package gatekeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// A Gatekeeper pod writes a status object for each policy once it enforces
// it, and deletes that once it no longer does.

// statusOf names the status that the webhook's pod keeps of the object. It is nil for a kind that has none.
func (g *gatekeeper) statusOf(object *source.Node) *source.Node {
	ref := object.Ref()
	kind, key := ref.Kind, []string{webhookPod, ref.Name}
	switch {
	case ref.Group == constraints:
		kind, key = "Constraint", []string{webhookPod, strings.ToLower(ref.Kind), ref.Name}
	case ref.Group == mutators:
		kind, key = "Mutator", []string{webhookPod, strings.ToLower(ref.Kind), ref.Name}
	case ref.Group == configs:
		key = []string{webhookPod, ref.Namespace, ref.Name}
	case ref.Group == syncSets, ref.Group == providers && !g.Egress:
		return nil
	}
	for i, part := range key {
		key[i] = strings.ReplaceAll(part, "-", "--")
	}
	return world.Object(`{apiVersion: status.gatekeeper.sh/v1beta1, kind: %sPodStatus, metadata: {name: %q, namespace: %s}}`, kind, strings.Join(key, "-"), namespace)
}

var (
	// passingError is a write of Gatekeeper's that lost a race, and that it makes again.
	passingError = regexp.MustCompile(`^Could not (create|update|annotate) .*(already exists|has been modified)`)
	// harmlessError leaves the object in force: a kind to sync that is not served, or a policy that is not generated.
	harmlessError = regexp.MustCompile(`error establishing watches|ValidatingAdmissionPolicy`)
	disabledCall  = regexp.MustCompile(`undefined function (http\.send|net\.lookup_ip_addr|external_data)|external data is not enabled`)
)

// awaitTaken returns when Gatekeeper enforces the object as it is stored, or has refused it.
func (g *gatekeeper) awaitTaken(ctx context.Context, object *source.Node) error {
	stored, err := g.Server.World.Stored(ctx, object)
	if err != nil {
		return err
	}
	name := g.statusOf(object)
	if name == nil {
		return nil
	}
	invalid := g.validate(ctx, object, stored)
	if invalid != nil && !errors.As(invalid, new(*world.Refusal)) {
		return invalid
	}
	var faults []string
	err = world.Await(ctx, fmt.Sprintf("Gatekeeper to take %s", object.Ref()), func() (bool, error) {
		found, err := g.Server.World.Stored(ctx, name)
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		status := found.Get("status")
		uid := cmp.Or(status.Get("templateUID"), status.Get("constraintUID"), status.Get("mutatorUID"), status.Get("configUID"), status.Get("providerUID"))
		if !uid.Equal(stored.Get("metadata", "uid")) || !status.Get("observedGeneration").Equal(stored.Get("metadata", "generation")) {
			return false, nil
		}
		faults = nil
		for _, fault := range status.Get("errors").Elements() {
			if message := fault.Get("message").Text(); passingError.MatchString(message) {
				return false, nil
			} else if !harmlessError.MatchString(message) || strings.HasPrefix(message, "Could not ingest") {
				faults = append(faults, message)
			}
		}
		return true, nil
	})
	if err != nil || invalid != nil || len(faults) == 0 {
		return cmp.Or(err, invalid)
	}
	reason := strings.Join(faults, "; ")
	if disabledCall.MatchString(reason) && !g.Egress {
		reason += "\nthat would reach beyond this machine; --allow-egress lets it"
	}
	return &world.Refusal{Object: object, Reason: errors.New(reason)}
}

func (g *gatekeeper) awaitGone(ctx context.Context, object *source.Node) error {
	name := g.statusOf(object)
	if name == nil {
		return nil
	}
	return world.Await(ctx, fmt.Sprintf("Gatekeeper to drop %s", object.Ref()), func() (bool, error) {
		_, err := g.Server.World.Stored(ctx, name)
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	})
}
