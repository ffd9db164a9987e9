package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// request is one dry run of a case.
type request struct {
	*admissionCase
	// object is the case's own, and body what is sent for it.
	object, body *source.Node
	resource     world.Resource
	path         string
	// switches names the copies of mutating policies that are to act on it.
	switches []string
	// stored makes it a real write.
	stored bool
}

// response is the server's answer as it came.
type response struct {
	code     int
	object   *source.Node
	status   metav1.Status
	warnings []string
}

// unsendable is a fault of one case, after which the server is still sound.
type unsendable struct{ error }

// unreal is why no server can hold a case's object.
type unreal struct{ error }

func (s *session) newRequest(ctx context.Context, c *admissionCase, object *source.Node) (*request, error) {
	if err := s.rejected[object.Ref().Placed()]; err != nil && c.verb != create {
		return nil, unsendable{unreal{fmt.Errorf("the object cannot exist beforehand: %w", err)}}
	}
	resource, err := s.server.World.Resource(object)
	if err != nil {
		return nil, unsendable{unreal{err}}
	}
	r := &request{admissionCase: c, object: object, resource: resource}
	if c.verb == create {
		r.path, r.body = resource.Path(object), object
		return r, nil
	}
	r.path = resource.Path(object, object.Ref().Name, c.subresource)
	// Asked even for a get or a delete: RBAC refuses a request for nothing just as it refuses one for something.
	stored, err := do(ctx, s.server.World.REST().Get().AbsPath(r.path))
	switch {
	case err != nil:
		return nil, err
	case stored.object == nil:
		return nil, unsendable{fmt.Errorf("cannot read %s: %s", r.path, stored.status.Message)}
	case c.verb != update:
		return r, nil
	}
	r.body = stored.object.Without(source.Keys("metadata", "managedFields"))
	for _, edit := range c.edits {
		if edited, err := edit.Apply(r.body); err == nil {
			r.body = edited
		} else if !errors.Is(err, source.ErrAbsent) { // the server leaves out empty values
			return nil, unsendable{fmt.Errorf("%s: cannot set %s in the stored object: %w", edit.Written.Position(), edit.Path, err)}
		}
	}
	return r, nil
}

var methods = map[verb]string{create: http.MethodPost, update: http.MethodPut, remove: http.MethodDelete, get: http.MethodGet, audit: http.MethodGet}

// send makes the request, with the named tracers switched on.
func (s *session) send(ctx context.Context, r *request, tracers ...string) (answer response, err error) {
	// Mutating policies answer 503 until the server has loaded the kind's schema, which is no verdict yet.
	err = world.Await(ctx, "the server to load the schema of "+r.object.Ref().Kind, func() (bool, error) {
		call := s.server.World.REST().Verb(methods[r.verb]).AbsPath(r.path).SetHeader("Impersonate-User", r.as.user).
			SetHeader("Impersonate-Group", r.as.groups...).SetHeader("Impersonate-Extra-"+traceKey, slices.Concat(r.switches, tracers)...)
		if methods[r.verb] != http.MethodGet && !r.stored {
			call.Param("dryRun", metav1.DryRunAll)
		}
		if r.body != nil {
			call.Param("fieldValidation", metav1.FieldValidationStrict).Param("fieldManager", "teeth").
				SetHeader("Content-Type", "application/json").Body([]byte(r.body.Compact()))
		}
		answer, err = do(ctx, call)
		return answer.code != http.StatusServiceUnavailable || !strings.Contains(answer.status.Message, "There can be a delay"), err
	})
	return answer, err
}

// do returns an error only if the server gave no answer.
func do(ctx context.Context, call *rest.Request) (response, error) {
	var answer response
	result := call.Do(ctx).StatusCode(&answer.code)
	for _, warning := range result.Warnings() {
		answer.warnings = append(answer.warnings, warning.Text)
	}
	raw, err := result.Raw()
	if refusal := new(apierrors.StatusError); errors.As(err, &refusal) {
		if json.Unmarshal(raw, &answer.status) != nil {
			answer.status = refusal.Status()
		}
		return answer, nil
	}
	if err != nil {
		return answer, err
	}
	if answer.object, err = source.FromJSON(raw); err != nil {
		return answer, fmt.Errorf("reading the server's answer: %w", err)
	}
	return answer, nil
}

func (a response) causes() []metav1.StatusCause {
	if a.status.Details == nil {
		return nil
	}
	return a.status.Details.Causes
}

func (r *request) record() proof.Request {
	record := proof.Request{Verb: string(r.verb), Path: r.path, User: r.as.user, Groups: r.as.groups}
	if r.verb == create {
		record.Object = redacted(r.body)
	} else if r.body != nil {
		record.Volatile = &proof.Payload{Object: redacted(r.body)}
	}
	return record
}

func redacted(object *source.Node) json.RawMessage {
	if object == nil {
		return nil
	}
	return json.RawMessage(object.Without(source.Keys("metadata", "managedFields")).Redacted().Compact())
}
