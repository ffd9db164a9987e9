package world

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// SentinelNamespace holds the objects through which teeth sees that a change is live.
const SentinelNamespace = "teeth-system"

// Object parses one of teeth's own objects, written in YAML with fmt verbs.
func Object(format string, args ...any) *source.Node {
	file, err := source.NewFile("", "", fmt.Appendf(nil, format, args...))
	if err != nil {
		panic(err)
	}
	documents, err := file.Parse(nil)
	if err != nil {
		panic(err) // the format is a constant of this program
	}
	return documents[0]
}

// Apply creates or updates objects that no suite owns.
func (w *World) Apply(ctx context.Context, objects ...*source.Node) error {
	for _, object := range objects {
		collection, err := w.collection(object)
		if err != nil {
			return err
		}
		options := metav1.ApplyOptions{FieldManager: "teeth", Force: true}
		if _, err := collection.Apply(ctx, object.Ref().Name, body(object), options); err != nil {
			return err
		}
	}
	return nil
}

// probe makes a dry run and returns all that the server said, whether it agreed or not.
func (w *World) probe(ctx context.Context, method string, object *source.Node) (string, error) {
	r, err := w.Resource(object)
	if err != nil {
		return "", err
	}
	request := w.REST().Verb(method).Param("dryRun", metav1.DryRunAll)
	if method == http.MethodPost {
		request.AbsPath(r.Path(object)).SetHeader("Content-Type", "application/json").Body([]byte(object.Compact()))
	} else {
		request.AbsPath(r.Path(object, object.Ref().Name))
	}
	result := request.Do(ctx)
	raw, err := result.Raw()
	if status := new(apierrors.StatusError); err != nil && !errors.As(err, &status) {
		return "", err
	}
	said := string(raw)
	for _, warning := range result.Warnings() {
		said += "\n" + warning.Text
	}
	return said, nil
}

// awaitEcho probes until the server's answer holds every one of the marks.
func (w *World) awaitEcho(ctx context.Context, what string, object *source.Node, marks ...string) func() error {
	return func() error {
		return Await(ctx, what, func() (bool, error) {
			said, err := w.probe(ctx, http.MethodPost, object)
			for _, mark := range marks {
				if !strings.Contains(said, mark) {
					return false, err
				}
			}
			return true, nil
		})
	}
}

// postSentinels writes the first of the sentinels that are updated in place.
// The server looks up an object that its cache lacks, so only an update shows
// that the cache itself has moved.
func (w *World) postSentinels(ctx context.Context) error {
	wait, err := w.watchPodDefaults(ctx)
	if err != nil {
		return err
	}
	if err := w.Apply(ctx, sentinelConfigMap("sentinel", "")); err != nil {
		return err
	}
	if err := w.aggregate(ctx); err != nil {
		return err
	}
	w.unsettled["ClusterRole"] = true
	return wait()
}

func sentinelConfigMap(name, probe string) *source.Node {
	return Object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s, labels: {probe: %q}}}`, name, SentinelNamespace, probe)
}

// watchPodDefaults covers the caches that admission plugins read for a Pod.
func (w *World) watchPodDefaults(ctx context.Context) (func() error, error) {
	n := w.nonce + 1000
	err := w.Apply(ctx,
		Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {
			pod-security.kubernetes.io/warn: restricted, pod-security.kubernetes.io/warn-version: v1.%d}}}`, SentinelNamespace, n),
		Object(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %s},
			imagePullSecrets: [{name: sentinel-%d}]}`, SentinelNamespace, n),
		Object(`{apiVersion: v1, kind: LimitRange, metadata: {name: sentinel, namespace: %s},
			spec: {limits: [{type: Container, default: {cpu: %d1m}, defaultRequest: {cpu: 1m}}]}}`, SentinelNamespace, n),
		Object(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: teeth-sentinel}, handler: sentinel,
			scheduling: {nodeSelector: {sentinel: runtime-%d}}}`, n),
		// A class cannot be changed, but one that the cache lacks is refused.
		Object(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: teeth-sentinel-%d}, value: 0}`, n),
	)
	pod := Object(`{apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: %s}, spec: {
		priorityClassName: teeth-sentinel-%d, runtimeClassName: teeth-sentinel, containers: [{name: probe, image: probe}]}}`, SentinelNamespace, n)
	return w.awaitEcho(ctx, "namespaces, service accounts, limit ranges and classes to take effect", pod,
		fmt.Sprintf(`restricted:v1.%d"`, n), fmt.Sprintf(`"name":"sentinel-%d"`, n), fmt.Sprintf(`"%d1m"`, n), fmt.Sprintf(`"runtime-%d"`, n)), err
}

// watchWebhooks uses a webhook whose Service does not exist, so its name comes back in the error.
func watchWebhooks(kind string) func(*World, context.Context) (func() error, error) {
	return func(w *World, ctx context.Context) (func() error, error) {
		name := fmt.Sprintf("n%d.teeth.invalid", w.nonce)
		// Mutating webhooks are called in the order of their configurations' names.
		err := w.Apply(ctx, Object(`{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: 0-teeth-sentinel}, webhooks: [{
			name: %s, clientConfig: {service: {namespace: %s, name: absent}}, sideEffects: None, admissionReviewVersions: [v1],
			objectSelector: {matchLabels: {probe: %[1]s}},
			rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]}]}`, kind, name, SentinelNamespace))
		return w.awaitEcho(ctx, "the webhooks to take effect", sentinelConfigMap("probe", kind), name), err
	}
}
