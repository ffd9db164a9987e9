package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Intent is what a run would do to a cluster.
type Intent struct {
	// Creates describes each object that would exist for a while.
	Creates []string
	rights  []right
}

// right is cluster-wide if it has no namespace. Its resource may have a subresource, after a slash.
type right struct {
	namespace string
	schema.GroupResource
	verb string
}

func (r right) String() string {
	if r.namespace == "" {
		return r.verb + " " + r.GroupResource.String()
	}
	return fmt.Sprintf("%s %s in %s", r.verb, r.GroupResource, r.namespace)
}

// Needs adds rights.
func (i *Intent) Needs(namespace string, resource schema.GroupResource, verbs ...string) {
	for _, verb := range verbs {
		if r := (right{namespace, resource, verb}); !slices.Contains(i.rights, r) {
			i.rights = append(i.rights, r)
		}
	}
}

// Lists adds the right to list kinds, as far as they are served.
func (i *Intent) Lists(c *Cluster, namespace string, kinds ...schema.GroupKind) {
	for _, kind := range kinds {
		if resource, served := c.World.Preferred(kind); served && resource.Namespaced {
			i.Needs(namespace, resource.GroupResource(), "list")
		} else if served {
			i.Needs("", resource.GroupResource(), "list")
		}
	}
}

// Makes adds an object for Cluster.Create, and its owner.
func (i *Intent) Makes(namespace string, resource schema.GroupResource, description string) {
	for _, text := range []string{"a ConfigMap in " + namespace + " that owns all else that is made there", description} {
		if !slices.Contains(i.Creates, text) {
			i.Creates = append(i.Creates, text)
		}
	}
	i.Needs(namespace, schema.GroupResource{Resource: "configmaps"}, "create", "get", "delete")
	i.Needs(namespace, resource, "create", "get", "delete")
}

// Add takes in another intent.
func (i *Intent) Add(other Intent) {
	for _, r := range other.rights {
		i.Needs(r.namespace, r.GroupResource, r.verb)
	}
	i.Creates = append(i.Creates, slices.DeleteFunc(slices.Clone(other.Creates), func(text string) bool { return slices.Contains(i.Creates, text) })...)
}

// Missing names the rights that the context's user lacks.
func (c *Cluster) Missing(ctx context.Context, i Intent) (missing []string, err error) {
	for _, r := range i.rights {
		resource, subresource, _ := strings.Cut(r.Resource, "/")
		review, err := c.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: r.namespace, Group: r.Group, Resource: resource, Subresource: subresource, Verb: r.verb},
		}}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			missing = append(missing, r.String())
		}
	}
	return missing, nil
}

// Roles returns a ClusterRole, and a Role for each namespace, that grant just the rights.
func (i Intent) Roles() (roles []*source.Node) {
	rights := slices.SortedFunc(slices.Values(i.rights), func(a, b right) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.GroupResource.String(), b.GroupResource.String()), cmp.Compare(a.verb, b.verb))
	})
	var role *rbacv1.Role
	for n, r := range rights {
		if role == nil {
			role = &rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"}, ObjectMeta: metav1.ObjectMeta{Name: "teeth-certify", Namespace: r.namespace}}
		}
		if len(role.Rules) == 0 || r.GroupResource != rights[n-1].GroupResource {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{r.Group}, Resources: []string{r.Resource}})
		}
		last := &role.Rules[len(role.Rules)-1]
		if last.Verbs = append(last.Verbs, r.verb); n+1 == len(rights) || rights[n+1].namespace != r.namespace {
			if r.namespace == "" {
				role.Kind = "ClusterRole"
			}
			roles, role = append(roles, world.Typed(role)), nil
		}
	}
	return roles
}
