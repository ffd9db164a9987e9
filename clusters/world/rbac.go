package world

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/util/retry"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// watchRBAC grants a new user a new verb through each of the four kinds.
func (w *World) watchRBAC(ctx context.Context) (func() error, error) {
	// On a whole cluster the controller is at it too.
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return w.aggregate(ctx) }); err != nil {
		return nil, err
	}
	var waits []func() error
	for role, namespace := range map[string]string{"ClusterRole": "", "Role": SentinelNamespace} {
		mark := fmt.Sprintf("sentinel-%s-%d", role, w.nonce)
		head := fmt.Sprintf("apiVersion: %s/v1, metadata: {name: teeth-sentinel, namespace: %q}, kind: %s", RBACGroup, namespace, role)
		if err := w.Apply(ctx,
			Object(`{%s, rules: [{apiGroups: [%s], resources: [sentinels], verbs: [%s]}]}`, head, sentinelGroup, mark),
			Object(`{%sBinding, roleRef: {apiGroup: %s, kind: %s, name: teeth-sentinel}, subjects: [{kind: User, name: %s}]}`, head, RBACGroup, role, mark),
		); err != nil {
			return nil, err
		}
		review := Object(`{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: %s,
			resourceAttributes: {group: %s, resource: sentinels, verb: %[1]s, namespace: %[3]q}}}`, mark, sentinelGroup, namespace)
		waits = append(waits, w.awaitEcho(ctx, "RBAC to take effect", review, `"allowed":true`))
	}
	return func() error {
		if err := waits[0](); err != nil {
			return err
		}
		return waits[1]()
	}, nil
}

// aggregate does the work of the absent controller. Without it `view`, `edit`
// and `admin` grant nothing, and every denial of their holders would pass.
func (w *World) aggregate(ctx context.Context) error {
	list, err := w.clusterRoles.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, role := range list.Items {
		if role.AggregationRule == nil {
			continue
		}
		rules, err := aggregated(role, list.Items, map[string]bool{role.Name: true})
		if err != nil {
			return err
		}
		if !equality.Semantic.DeepEqual(rules, role.Rules) {
			role.Rules = rules
			if _, err := w.clusterRoles.Update(ctx, &role, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func aggregated(role rbacv1.ClusterRole, all []rbacv1.ClusterRole, seen map[string]bool) ([]rbacv1.PolicyRule, error) {
	if role.AggregationRule == nil {
		return role.Rules, nil
	}
	var rules []rbacv1.PolicyRule
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		if err != nil {
			return nil, err
		}
		for _, part := range all {
			if !seen[part.Name] && selector.Matches(labels.Set(part.Labels)) {
				seen[part.Name] = true
				more, err := aggregated(part, all, seen)
				if err != nil {
					return nil, err
				}
				rules = slices.Concat(rules, more)
			}
		}
	}
	return rules, nil
}
