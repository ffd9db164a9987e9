package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/proof-of-teeth/teeth/internal/source"
)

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
func (s *Sandbox) Enforce(ctx context.Context, policies []*source.Node) (time.Duration, error) {
	started := time.Now()
	// A changed policy is deleted first: if the agent discarded the edit, it would keep the old rules.
	var kept []installed
	var gone []string
	for _, p := range s.policies {
		switch {
		case p.uid == "":
		case slices.ContainsFunc(policies, p.policy.Equal):
			kept = append(kept, p)
		default:
			gone = append(gone, p.uid)
		}
	}
	if err := s.hold(ctx, kept); err != nil {
		return 0, err
	}
	wanted := slices.Clone(kept)
	for _, policy := range policies {
		if !slices.ContainsFunc(kept, func(p installed) bool { return p.policy.Equal(policy) }) {
			wanted = append(wanted, installed{policy: policy})
		}
	}
	// Until the agent is seen to have let go of them, a fault must not make us forget them.
	s.leaving = append(s.leaving, gone...)
	if err := s.hold(ctx, wanted); err != nil {
		return 0, err
	}
	if site := s.sites[Cilium]; site != nil {
		if err := s.awaitEnforcement(ctx, site, s.policies[len(kept):]); err != nil {
			return 0, err
		}
	}
	return time.Since(started), nil
}

func (s *Sandbox) hold(ctx context.Context, policies []installed) error {
	objects := slices.Concat(s.base, s.arranged)
	for _, p := range policies {
		objects = append(objects, p.policy)
	}
	s.policies = policies
	err := s.World.Become(ctx, objects)
	if err != nil {
		// Some were written before the refusal, and the agent may be taking them.
		for _, p := range policies {
			if stored, absent := s.World.Stored(ctx, p.policy); absent == nil && p.uid == "" {
				s.leaving = append(s.leaving, stored.Get("metadata", "uid").Text())
				s.unsure = append(s.unsure, p.policy)
			}
		}
	}
	return err
}

func (s *Sandbox) awaitEnforcement(ctx context.Context, site *site, fresh []installed) error {
	written := s.unsure
	for _, p := range fresh {
		written = append(written, p.policy)
	}
	marks := map[string]string{}
	for _, policy := range written {
		if kind := policy.Ref().Kind; marks[kind] == "" {
			s.nonce++
			marks[kind] = fmt.Sprintf("nonce-%d-seen", s.nonce)
			if err := s.World.Apply(ctx, sentinel(policy, marks[kind])); err != nil {
				return err
			}
		}
	}
	rules, err := site.agent.awaitRules(ctx, slices.Collect(maps.Values(marks)), s.leaving)
	if err != nil {
		return err
	}
	s.leaving, s.unsure = nil, nil
	var discarded error
	for i, p := range fresh {
		stored, err := s.World.Stored(ctx, p.policy)
		if err != nil {
			return err
		}
		if uid := stored.Get("metadata", "uid").Text(); strings.Contains(rules.Policy, uid) {
			fresh[i].uid = uid
		} else if discarded == nil {
			discarded = &Discarded{p.policy}
		}
	}
	// A name that an earlier variant let a pod look up would stay allowed for this one.
	if len(s.topology.Names) > 0 {
		if err := site.agent.call(ctx, http.MethodDelete, "fqdn/cache", nil); err != nil {
			return err
		}
	}
	return cmp.Or(site.awaitRevision(ctx, rules.Revision), discarded)
}
