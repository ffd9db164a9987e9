package kyverno

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// The API server names only one of the webhooks that refuse a request, cuts
// their warnings short, and keeps quiet about one that fails open. So its calls
// reach Kyverno through a tap, which hands on those of a case unchanged and
// keeps what was said.

// ownPrefix starts the name of each policy that teeth adds.
const ownPrefix = "teeth-own-"

type tap struct {
	listener   net.Listener
	server     *http.Server
	enginePort int
	client     *http.Client

	mu sync.Mutex
	// watched tells the requests whose calls are kept. It is nil while none is.
	watched func(*admissionv1.AdmissionRequest) bool
	calls   []*call
	// muted hides the objections of validating webhooks from the API server.
	muted bool
	// deaf keeps the calls of validating webhooks from Kyverno altogether.
	deaf bool
	// reports holds, for each request that is still of interest, the results that Kyverno has written down.
	reports map[string][][]entry
	handiwork
}

func newTap(venue envtest.Venue) (t *tap, err error) {
	t = &tap{reports: map[string][][]entry{}}
	t.server = &http.Server{Handler: t, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	if t.enginePort, err = venue.Port(); err != nil {
		return nil, err
	}
	t.listener, err = venue.Listen()
	return t, err
}

func (t *tap) serve(certificate tls.Certificate, authority []byte) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	t.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}}
	t.server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
	go func() { _ = t.server.ServeTLS(t.listener, "", "") }() // until close
}

func (t *tap) close() {
	_ = t.server.Close()
	_ = t.listener.Close()
}

func (t *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil {
		http.Error(w, "this is no AdmissionReview", http.StatusBadRequest)
		return
	}
	response, err := t.answer(r.Context(), r.URL.Path, review.Request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // the caller may have gone
}

func (t *tap) answer(ctx context.Context, path string, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	allow := &admissionv1.AdmissionResponse{Allowed: true}
	switch path {
	case reportsPath:
		return t.keepReport(request)
	case backgroundPath:
		return allow, t.keepHandiwork(request)
	}
	c := &call{path: path, request: request}
	t.mu.Lock()
	watched, muted, deaf := t.watched != nil && t.watched(request), t.muted, t.deaf
	if watched {
		t.calls = append(t.calls, c)
	}
	t.mu.Unlock()

	// What teeth itself writes is not the policies' to judge, and only a suite's policies need Kyverno's check.
	own := request.UserInfo.Username == envtest.Admin && (!checksPolicies(path) || strings.HasPrefix(request.Name, ownPrefix))
	if own && !watched || deaf && c.validates() {
		return allow, nil
	}
	response, err := t.ask(ctx, path, request)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	c.response = response.DeepCopy()
	if own || watched && muted && c.validates() {
		return allow, nil
	}
	return response, nil
}

// checksPolicies reports whether the webhook is one with which Kyverno checks its own kinds.
func checksPolicies(path string) bool {
	return strings.HasSuffix(path, "validate") && strings.Count(path, "/") == 1 && path != "/validate"
}

// during returns the calls that the watched requests caused while send ran.
func (t *tap) during(watched func(*admissionv1.AdmissionRequest) bool, muted bool, send func() error) (calls []call, err error) {
	t.mu.Lock()
	t.watched, t.muted, t.calls = watched, muted, nil
	t.mu.Unlock()
	err = send()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.calls {
		calls = append(calls, *c)
	}
	t.watched, t.muted, t.calls = nil, false, nil
	return calls, err
}

func (t *tap) deafen(deaf bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.deaf = deaf
}

// ask calls one of Kyverno's webhooks.
func (t *tap) ask(ctx context.Context, path string, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	review := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request}
	body, err := json.Marshal(review)
	if err != nil {
		return nil, err
	}
	said, err := fetch(ctx, t.client, http.MethodPost, fmt.Sprintf("https://127.0.0.1:%d%s", t.enginePort, path), body)
	if err != nil {
		return nil, err
	}
	var answer struct{ Response admissionv1.AdmissionResponse }
	return &answer.Response, json.Unmarshal(said, &answer)
}

// webhooks tell the tap of Kyverno's reports, and of what its background controller writes.
func (t *tap) webhooks(authority []byte) *source.Node {
	hook := func(route, more string) string {
		return fmt.Sprintf(`{name: %s.teeth.invalid, clientConfig: {url: "https://%s%s", caBundle: %s},
			sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 30, %s}`,
			path.Base(route), t.listener.Addr(), route, base64.StdEncoding.EncodeToString(authority), more)
	}
	return world.Object(`{apiVersion: %s/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %stap}, webhooks: [%s, %s]}`, world.AdmissionGroup, ownPrefix,
		hook(reportsPath, `rules: [{apiGroups: [reports.kyverno.io], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}]`),
		hook(backgroundPath, fmt.Sprintf(`matchConditions: [{name: writer, expression: "request.userInfo.username == '%s'"}], rules: [
			{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]},
			{apiGroups: [kyverno.io], apiVersions: ["*"], resources: [updaterequests/status], operations: [UPDATE]}]`, account(backgroundController))))
}

func (t *tap) ping(ctx context.Context) error {
	_, err := fetch(ctx, t.client, http.MethodGet, fmt.Sprintf("https://127.0.0.1:%d/health/liveness", t.enginePort), nil)
	return err
}

func fetch(ctx context.Context, client *http.Client, method, address string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	said, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", name, response.Status, bytes.TrimSpace(said))
	}
	return said, err
}
