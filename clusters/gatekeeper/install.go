package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Clear leaves the policies for the next Install to take away or keep, since teeth's writes never reach them.
func (g *gatekeeper) Clear(context.Context) error {
	g.unseen = true
	return nil
}

func (g *gatekeeper) Install(ctx context.Context, own, _ []*source.Node) error {
	g.own = own
	for _, constraint := range in(constraints, own) {
		if templateOf(constraint, own) == nil {
			return &world.Refusal{Object: constraint, Reason: errors.New("no ConstraintTemplate defines its kind; list the template under `policies` or `setup`")}
		}
	}
	g.inventory.want(own)
	if err := g.prune(ctx, own); err != nil {
		return err
	}
	for _, group := range groups {
		if err := g.fill(ctx, in(group, own)); err != nil {
			return err
		}
	}
	if err := g.connect(ctx, own); err != nil {
		return err
	}
	if g.unseen {
		if err := g.awaitNamespaces(ctx); err != nil {
			return err
		}
		g.unseen, g.inventory.current = false, false
	}
	if slices.ContainsFunc(own, readsInventory) {
		return g.awaitInventory(ctx)
	}
	return nil
}

// prune removes what is not wanted, constraints before their templates.
func (g *gatekeeper) prune(ctx context.Context, wanted []*source.Node) error {
	keep := map[source.Ref]*source.Node{}
	for _, object := range wanted {
		keep[object.Ref()] = object
	}
	held := g.annex.Objects()
	// A constraint goes too if its template's schema changes, since it must meet the new one.
	stays := func(object *source.Node) bool {
		if object.Ref().Group == constraints && !templateOf(object, held).Get("spec", "crd").Equal(templateOf(object, wanted).Get("spec", "crd")) {
			return false
		}
		return keep[object.Ref()] != nil && kindOf(keep[object.Ref()]) == kindOf(object)
	}
	for _, group := range slices.Backward(groups) {
		gone := slices.DeleteFunc(in(group, held), stays)
		if len(gone) == 0 {
			continue
		}
		if err := g.annex.Keep(ctx, slices.DeleteFunc(g.annex.Objects(), func(n *source.Node) bool { return slices.Contains(gone, n) })); err != nil {
			return err
		}
		for _, object := range gone {
			delete(g.live, object.Ref())
			if err := g.awaitGone(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill writes objects of one group, and returns when Gatekeeper has taken them.
func (g *gatekeeper) fill(ctx context.Context, objects []*source.Node) (refused error) {
	var written []*source.Node
	for _, object := range objects {
		if object.Equal(g.live[object.Ref()]) {
			continue
		}
		delete(g.live, object.Ref())
		if refused = g.annex.Put(ctx, object); refused != nil {
			break
		}
		written = append(written, object)
	}
	// Also after a refusal: only what Gatekeeper has been seen to take can be seen to go.
	var reshaped []*source.Node
	for _, object := range written {
		err := g.awaitTaken(ctx, object)
		if errors.As(err, new(*world.Refusal)) && refused == nil {
			refused = err
		} else if err != nil && !errors.As(err, new(*world.Refusal)) {
			return err
		}
		if err == nil {
			g.live[object.Ref()] = object
		}
		if object.Ref().Group == templates && !object.Get("spec", "crd").Equal(g.defined[kindOf(object)]) {
			delete(g.defined, kindOf(object))
			if err == nil {
				reshaped = append(reshaped, object)
			}
		}
	}
	if err := g.awaitKinds(ctx, reshaped); err != nil {
		return err
	}
	return refused
}

// awaitKinds returns when the server takes constraints by the templates' schemas.
func (g *gatekeeper) awaitKinds(ctx context.Context, reshaped []*source.Node) error {
	if len(reshaped) == 0 {
		return nil
	}
	var names []string
	for _, template := range reshaped {
		names = append(names, strings.ToLower(kindOf(template))+"."+constraints)
		g.defined[kindOf(template)] = template.Get("spec", "crd")
	}
	return g.Server.World.SettleDefinitions(ctx, names...)
}

// validate has Gatekeeper's webhook check one of its own objects, as it would have if another user had written it.
func (g *gatekeeper) validate(ctx context.Context, object, stored *source.Node) error {
	answer, err := g.consult(ctx, stored)
	if err != nil {
		return fmt.Errorf("validating %s: %w", object.Ref(), err)
	}
	if !answer.Allowed && answer.Result.Code != http.StatusForbidden { // that would be a constraint's word, not Gatekeeper's
		return &world.Refusal{Object: object, Reason: errors.New(answer.Result.Message)}
	}
	return nil
}
