package cilium

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Enforcer writes network policies, and knows when the agents enforce them.
type Enforcer struct {
	Agents []*Agent
	// Names is set while the topology has outside names.
	Names bool

	world    *world.World
	around   []*source.Node
	policies []installed
	// leaving holds the UIDs of deleted policies that an agent may still have,
	// and unsure the policies that it may have yet to hear of.
	leaving []string
	unsure  []*source.Node
	nonce   int
}

// NewEnforcer returns an enforcer that has no agents yet.
func NewEnforcer(w *world.World) *Enforcer { return &Enforcer{world: w} }

// Surround makes the server hold these objects. No policy may be in place.
func (e *Enforcer) Surround(ctx context.Context, objects []*source.Node) error {
	err := e.world.Become(ctx, objects)
	if err == nil { // what was refused would be refused again with each policy
		e.around = objects
	}
	return err
}

// Clear leaves the server without policies and without their surroundings.
func (e *Enforcer) Clear(ctx context.Context) error {
	e.around = nil
	_, err := e.Enforce(ctx, nil)
	return err
}

// Around is what Surround was last given.
func (e *Enforcer) Around() []*source.Node { return e.around }

// AwaitServices returns when each Service leads to all its backends. No policy may be in place.
func (e *Enforcer) AwaitServices(ctx context.Context, n packets.Network, t packets.Topology, clusterIPs map[string]netip.Addr) error {
	for _, service := range t.Services {
		for _, port := range service.Ports {
			address, balanced := clusterIPs[service.Key()]
			if !balanced || len(port.Backends) == 0 {
				continue
			}
			for _, agent := range e.Agents {
				if err := agent.awaitService(ctx, address, port); err != nil {
					return err
				}
			}
			if err := t.AwaitBalancing(ctx, n, service, port); err != nil {
				return err
			}
		}
	}
	return nil
}

// installed is a policy that has been written, and that the agent may have.
type installed struct {
	policy *source.Node
	// uid is empty until the agent has been seen to take the policy.
	uid string
}

// Discarded means that the API server took a policy and the agent did not.
type Discarded struct{ Policy *source.Node }

func (d *Discarded) Error() string {
	return fmt.Sprintf("%s: the API server accepts %s, but Cilium finds it invalid and silently enforces none of it", d.Policy.Position(), d.Policy.Ref())
}

// Enforce makes these the only network policies, and returns how long it took
// until every pod had them. After a *world.Refusal or a *Discarded it can be called again.
func (e *Enforcer) Enforce(ctx context.Context, policies []*source.Node) (time.Duration, error) {
	started := time.Now()
	// A changed policy is deleted first: if the agent discarded the edit, it would keep the old rules.
	var kept []installed
	var gone []string
	for _, p := range e.policies {
		switch {
		case p.uid == "":
		case slices.ContainsFunc(policies, p.policy.Equal):
			kept = append(kept, p)
		default:
			gone = append(gone, p.uid)
		}
	}
	if err := e.hold(ctx, kept); err != nil {
		return 0, err
	}
	wanted := slices.Clone(kept)
	for _, policy := range policies {
		if !slices.ContainsFunc(kept, func(p installed) bool { return p.policy.Equal(policy) }) {
			wanted = append(wanted, installed{policy: policy})
		}
	}
	// Until the agent is seen to have let go of them, a fault must not make us forget them.
	e.leaving = append(e.leaving, gone...)
	if err := e.hold(ctx, wanted); err != nil {
		return 0, err
	}
	err := e.awaitEnforcement(ctx, e.policies[len(kept):])
	return time.Since(started), err
}

func (e *Enforcer) hold(ctx context.Context, policies []installed) error {
	objects := slices.Clone(e.around)
	for _, p := range policies {
		objects = append(objects, p.policy)
	}
	e.policies = policies
	err := e.world.Become(ctx, objects)
	if err != nil {
		// Some were written before the refusal, and the agent may be taking them.
		for _, p := range policies {
			if stored, absent := e.world.Stored(ctx, p.policy); absent == nil && p.uid == "" {
				e.leaving = append(e.leaving, stored.Get("metadata", "uid").Text())
				e.unsure = append(e.unsure, p.policy)
			}
		}
	}
	return err
}

func (e *Enforcer) awaitEnforcement(ctx context.Context, fresh []installed) error {
	written := e.unsure
	for _, p := range fresh {
		written = append(written, p.policy)
	}
	marks := map[string]string{}
	for _, policy := range written {
		if kind := policy.Ref().Kind; marks[kind] == "" {
			e.nonce++
			marks[kind] = fmt.Sprintf("nonce-%d-seen", e.nonce)
			if err := e.world.Apply(ctx, sentinel(policy, marks[kind])); err != nil {
				return err
			}
		}
	}
	var revisions []int64
	taken := map[string]int{}
	uids := make([]string, len(fresh))
	for i, p := range fresh {
		stored, err := e.world.Stored(ctx, p.policy)
		if err != nil {
			return err
		}
		uids[i] = stored.Get("metadata", "uid").Text()
	}
	for _, agent := range e.Agents {
		rules, err := agent.awaitRules(ctx, slices.Collect(maps.Values(marks)), e.leaving)
		if err != nil {
			return err
		}
		revisions = append(revisions, rules.Revision)
		for _, uid := range uids {
			if strings.Contains(rules.Policy, uid) {
				taken[uid]++
			}
		}
	}
	e.leaving, e.unsure = nil, nil
	var discarded error
	for i, uid := range uids {
		if taken[uid] == len(e.Agents) {
			fresh[i].uid = uid
		} else if discarded == nil {
			discarded = &Discarded{fresh[i].policy}
		}
	}
	for i, agent := range e.Agents {
		// A name that an earlier variant let a pod look up would stay allowed for this one.
		if e.Names {
			if err := agent.call(ctx, http.MethodDelete, "fqdn/cache", nil, nil); err != nil {
				return err
			}
		}
		if err := agent.awaitRevision(ctx, revisions[i]); err != nil {
			return err
		}
	}
	return discarded
}
