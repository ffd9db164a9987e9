package admission

import (
	"crypto/sha256"
	"fmt"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// identity is who sends a request.
type identity struct {
	user   string
	groups []string
}

// defaultUser may do anything, and is not in system:masters, which policies often exempt.
const defaultUser = "teeth"

func readIdentity(r source.Reader) identity {
	if !r.Has("as") {
		return identity{user: defaultUser}
	}
	as := r.Enter(r.Node.Get("as"), "`as`", "user", "groups")
	as.Require("user", "dev")
	id := identity{user: as.Text("user"), groups: as.Texts("groups")}
	if id.user == defaultUser {
		r.Fail(as.Key("user").Errorf("choose another name", "%q is the administrator who sends the cases that have no `as`", defaultUser))
	}
	return id
}

var defaultGrant = world.Object(`{apiVersion: %s/v1, kind: ClusterRoleBinding, metadata: {name: teeth-default-user},
	roleRef: {apiGroup: %[1]s, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: %s}]}`, world.RBACGroup, defaultUser)

// grant authorizes the case's user for this request and no more, so that a
// policy that asks the authorizer about other rights is told the truth.
func (c *admissionCase) grant(object *source.Node, r world.Resource) []*source.Node {
	resource, verbs := r.Resource, string(c.verb)
	if c.subresource != "" {
		resource += "/" + c.subresource
	}
	rules := fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%s]}", r.Group, resource, verbs)
	if r.Group == world.RBACGroup {
		rules += fmt.Sprintf(", {apiGroups: [%s], resources: [roles, clusterroles], verbs: [bind, escalate]}", r.Group)
	}
	role, namespace := "ClusterRole", r.Namespace(object)
	if namespace != "" {
		role = "Role"
	}
	name := fmt.Sprintf("teeth-%.6x", sha256.Sum256([]byte(c.as.user+rules)))
	head := fmt.Sprintf("apiVersion: %s/v1, metadata: {name: %s, namespace: %q}, kind: %s", world.RBACGroup, name, namespace, role)
	return []*source.Node{
		world.Object(`{%s, rules: [%s]}`, head, rules),
		world.Object(`{%sBinding, roleRef: {apiGroup: %s, kind: %s, name: %s}, subjects: [{kind: User, name: %q}]}`,
			head, world.RBACGroup, role, name, c.as.user),
	}
}

func toValues(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}
