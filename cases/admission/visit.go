package admission

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/clusters/live"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// visit sends a suite's requests to a live cluster, as dry runs.
type visit struct {
	*judge
	on live.Site
	// existing holds the stand-in that was made for each object that must exist.
	existing map[string]*source.Node
}

// inert holds the kinds that may be made for real, with the fields that keep each from doing anything.
var inert = map[schema.GroupKind]map[string]any{
	{Kind: "ConfigMap"}:                 nil,
	{Kind: "ServiceAccount"}:            nil,
	{Group: "apps", Kind: "Deployment"}: {"paused": true},
	{Group: "batch", Kind: "Job"}:       {"suspend": true},
	{Group: "batch", Kind: "CronJob"}:   {"suspend": true},
}

// standIn makes an object for an update or a deletion to be tried on.
func (v *visit) standIn(ctx context.Context, object *source.Node) (*source.Node, error) {
	key := object.Compact()
	if v.existing[key] != nil {
		return v.existing[key], nil
	}
	for field, value := range inert[world.KindOf(object).GroupKind()] {
		object, _ = object.Set(source.Keys("spec", field), source.FromValue(value))
	}
	// A Deployment would adopt the ReplicaSets without an owner that its selector meets, and scale them.
	if object.Is("apps", "Deployment") {
		for _, at := range []source.Path{source.Keys("spec", "selector", "matchLabels"), source.Keys("spec", "template", "metadata", "labels")} {
			object, _ = object.Set(at.Key("teeth.invalid/stand-in"), source.FromValue("true"))
		}
	}
	made, err := v.on.Create(ctx, object)
	if err != nil {
		return nil, fmt.Errorf("the object cannot exist beforehand: %w%s", err, baseCure)
	}
	v.existing[key] = made
	return made, nil
}

// rule sends the placement's objects with the edits and as the user of c, and adds the exchanges to o.
func (v *visit) rule(ctx context.Context, p *placement, c *admissionCase, o *proof.Observation) (all []ruling, _ error) {
	for _, base := range p.bases {
		r, err := v.request(ctx, p, c, base)
		if err != nil {
			return nil, err
		}
		answer, err := v.send(ctx, r)
		if err != nil {
			return nil, err
		}
		all = append(all, v.decide(r, answer))
		o.Exchanges = append(o.Exchanges, all[len(all)-1].exchange())
	}
	return all, nil
}

func (v *visit) request(ctx context.Context, p *placement, c *admissionCase, base *source.Node) (r *request, err error) {
	r = &request{admissionCase: c, object: base}
	if r.resource, err = v.on.World.Resource(base); err != nil {
		return nil, err
	}
	if r.path = r.resource.Path(base, base.Ref().Name, c.subresource); c.verb == get {
		return r, nil
	}
	if c.verb == create {
		r.body, err = p.edit(base, c)
		r.path = r.resource.Path(base)
		return r, err
	}
	if r.object, err = v.standIn(ctx, base); err != nil {
		return nil, err
	}
	if r.path = r.resource.Path(base, r.object.Ref().Name, c.subresource); c.verb == remove {
		return r, nil
	}
	stored, err := do(ctx, v.on.World.REST().Get().AbsPath(r.path))
	if err != nil || stored.object == nil {
		return nil, errors.Join(err, fmt.Errorf("cannot read %s: %s", r.path, stored.status.Message))
	}
	r.body, err = p.edit(stored.object.Without(source.Keys("metadata", "managedFields"), source.Keys("metadata", "resourceVersion")), c)
	return r, err
}

// edit applies the edits of c, and keeps the object in the placement's namespace.
func (p *placement) edit(object *source.Node, c *admissionCase) (*source.Node, error) {
	for _, edit := range c.asWritten {
		if edited, err := edit.Apply(object); err == nil {
			object = edited
		} else if !errors.Is(err, source.ErrAbsent) {
			return nil, fmt.Errorf("cannot set %s: %w", edit.Path, err)
		}
	}
	return p.place(object), nil
}

func (v *visit) send(ctx context.Context, r *request) (response, error) {
	if r.verb == get {
		return v.review(ctx, r)
	}
	call := r.call(v.on.World.REST())
	if r.as.user != defaultUser {
		call.SetHeader("Impersonate-User", r.as.user).SetHeader("Impersonate-Group", r.as.groups...)
	}
	return do(ctx, call)
}

// review asks whether the user may read the object, so that no Secret is read.
func (v *visit) review(ctx context.Context, r *request) (response, error) {
	groups := append([]string{"system:authenticated"}, r.as.groups...)
	if account, ok := strings.CutPrefix(r.as.user, "system:serviceaccount:"); ok {
		namespace, _, _ := strings.Cut(account, ":")
		groups = append(groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}
	review, err := v.on.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: r.as.user, Groups: groups, ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: r.resource.Namespace(r.object), Verb: "get", Group: r.resource.Group, Resource: r.resource.Resource, Subresource: r.subresource, Name: r.object.Ref().Name,
		},
	}}, metav1.CreateOptions{})
	switch {
	case err != nil:
		return response{}, err
	case review.Status.Allowed:
		return response{code: http.StatusOK, object: &source.Node{Shape: source.Map}}, nil
	}
	return response{code: http.StatusForbidden, status: metav1.Status{Message: fmt.Sprintf("User %q cannot get resource %q", r.as.user, r.resource.Resource)}}, nil
}

var (
	// denier finds the policy or the webhook that a refusal names.
	denier = regexp.MustCompile(`(?s)(?:(ValidatingAdmissionPolicy|policy) ['"]([^'"]+)['"] (?:with binding '([^']+)' )?denied request|(admission webhook) "([^"]+)" denied the request):? (.*)`)
	// unauthorized and byPlugin match the other refusals that are a policy's doing.
	unauthorized = regexp.MustCompile(`User ".*" cannot \w+ resource|is attempting to grant RBAC permissions`)
	byPlugin     = regexp.MustCompile(`violates? PodSecurity|usage per \w+ is|limit to request ratio|is immutable when`)
)

// decide reads a live cluster's answer, which names one denier at most.
func (v *visit) decide(r *request, answer response) ruling {
	ruled := ruling{request: r, response: answer, verdict: proof.Denied}
	message := answer.status.Message
	switch named := denier.FindStringSubmatch(message); {
	case r.admitted(answer) && len(answer.warnings) > 0:
		ruled.verdict = proof.Warned
	case r.admitted(answer):
		ruled.verdict = proof.Admitted
	case named != nil:
		finding := proof.Finding{Effect: proof.Denies, Kind: strings.Replace(named[1], "policy", mutating, 1) + named[4], Policy: named[2] + named[5], Binding: named[3], Message: named[6]}
		if finding.Kind == mutating || finding.Kind == validating && policyError.MatchString(finding.Message) {
			ruled.verdict, finding.Effect = proof.Errored, proof.FailsClosed
		}
		ruled.findings = []proof.Finding{finding}
	case byPlugin.MatchString(message), unauthorized.MatchString(message) && r.as.user != defaultUser && v.testsRBAC():
	case answer.code == http.StatusUnprocessableEntity && slices.ContainsFunc(v.suite.Policies, func(p *source.Node) bool { return world.Defines(p, r.object) }):
	case answer.code == http.StatusUnprocessableEntity, answer.code == http.StatusBadRequest:
		ruled.verdict, ruled.reason = proof.Invalid, answer.reason()
	default:
		ruled.verdict, ruled.reason = "", answer.reason()
	}
	return ruled
}

// refusedToday sends each existing object of the cases' kinds as a dry run of its own creation.
func (v *visit) refusedToday(ctx context.Context) (concerns []proof.Concern, _ error) {
	asked := map[string]bool{}
	for _, c := range v.cases {
		for _, p := range v.placements(v.on, c) {
			kind := world.KindOf(p.bases[0]).GroupKind()
			if key := p.namespace + " " + kind.String(); asked[key] || c.verb == get || c.unsafe() != "" || p.bases[0].IsSecret() {
				continue
			}
			asked[p.namespace+" "+kind.String()] = true
			objects, err := v.on.List(ctx, kind, p.namespace, "")
			if err != nil {
				return nil, err
			}
			for _, object := range objects {
				r := &request{admissionCase: &admissionCase{verb: create, as: identity{user: defaultUser}}, object: object, body: world.Fresh(object).Without(source.Keys("metadata", "ownerReferences"))}
				r.resource, _ = v.on.World.Resource(object)
				r.path = r.resource.Path(object)
				answer, err := v.send(ctx, r)
				if err != nil {
					return nil, err
				}
				if v.decide(r, answer).verdict == proof.Denied {
					concerns = append(concerns, proof.Concern{Topic: proof.Existing, Subject: object.Ref().String(), Text: "it would be refused today: " + answer.status.Message})
				}
			}
		}
	}
	return concerns, nil
}
