package gatekeeper

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// patience is the longest that a server waits for a webhook. With the stock 1 and 3 s, a busy machine would admit anything.
const patience = 30 * time.Second

// connect has the server call Gatekeeper as the suite's webhook configurations say, or else as the stock ones do.
func (g *gatekeeper) connect(ctx context.Context, own []*source.Node) error {
	wanted := slices.Clone(g.stock)
	for i, stock := range g.stock {
		if j := slices.IndexFunc(own, func(n *source.Node) bool { return n.Ref() == stock.Ref() }); j >= 0 {
			wanted[i] = own[j]
		}
	}
	if slices.EqualFunc(wanted, g.called, (*source.Node).Equal) {
		return nil
	}
	g.called = nil
	for _, written := range wanted {
		local, err := g.localized(written)
		if err != nil {
			return &world.Refusal{Object: written, Reason: err}
		}
		if err := g.hooks.Put(ctx, local); err != nil {
			if refusal := new(world.Refusal); errors.As(err, &refusal) {
				refusal.Object = written
			}
			return err
		}
	}
	g.called = wanted
	return g.Server.World.SettleWebhooks(ctx)
}

// localized points the webhooks at this machine, and keeps teeth's own writes from them.
func (g *gatekeeper) localized(configuration *source.Node) (*source.Node, error) {
	var edits []source.Edit
	for i, hook := range configuration.Get("webhooks").Elements() {
		set := func(at source.Path, value any) {
			edits = append(edits, source.Edit{Path: slices.Concat(source.Keys("webhooks").Index(i), at), Value: source.FromValue(value)})
		}
		address, err := url.Parse(hook.Get("clientConfig", "url").Text())
		if err != nil {
			return nil, err
		}
		path := cmp.Or(hook.Get("clientConfig", "service", "path").Text(), address.Path)
		if !slices.Contains([]string{"/v1/admit", "/v1/admitlabel", "/v1/mutate"}, path) {
			return nil, fmt.Errorf("Gatekeeper serves nothing at %q; its paths are /v1/admit, /v1/admitlabel and /v1/mutate", path) //nolint:staticcheck // a name
		}
		set(source.Keys("clientConfig"), map[string]any{"url": g.address + path, "caBundle": base64.StdEncoding.EncodeToString(g.authority)})
		set(source.Keys("timeoutSeconds"), int(patience.Seconds()))
		set(source.Keys("matchConditions").Index(len(hook.Get("matchConditions").Elements())), map[string]any{
			"name": "teeth", "expression": fmt.Sprintf("!(request.userInfo.username in [%q, %q])", envtest.Admin, account),
		})
	}
	return configuration.Apply(edits)
}

// consult asks the validating webhook about a new object, with no API server in between.
func (g *gatekeeper) consult(ctx context.Context, object *source.Node) (*admissionv1.AdmissionResponse, error) {
	review := admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "teeth", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind(world.KindOf(object)),
			Namespace: object.Ref().Namespace, Name: object.Ref().Name, Object: runtime.RawExtension{Raw: []byte(object.Compact())},
		},
	}
	body, err := json.Marshal(review)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.address+"/v1/admit", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if err := json.NewDecoder(response.Body).Decode(&review); err != nil || review.Response == nil || review.Response.Result == nil {
		return nil, errors.Join(errors.New("the answer of Gatekeeper's webhook cannot be read"), err)
	}
	return review.Response, nil
}
