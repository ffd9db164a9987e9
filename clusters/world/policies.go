package world

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	validating = "ValidatingAdmissionPolicy"
	mutating   = "MutatingAdmissionPolicy"
)

// policySentinel is a policy and its binding. Its match condition fails with
// an error that holds its name: a validating one warns with it, and a mutating
// one refuses with it, so no policy of the user's can hide either.
type policySentinel struct {
	name, kind string
	// params is the kind of parameter that it reads, if any, and last the newest write to that kind.
	params schema.GroupVersionKind
	last   write

	objects []*source.Node
}

// IsSentinel reports whether an object is part of a policy sentinel, such as a cluster that was kept still has.
func IsSentinel(object *source.Node) bool {
	return Intercepts(object) && (strings.HasPrefix(object.Ref().Name, "teeth-live-") || strings.HasPrefix(object.Ref().Name, "teeth-params-"))
}

func watchPolicies(kind string) func(*World, context.Context) (func() error, error) {
	return func(w *World, ctx context.Context) (func() error, error) {
		served, ok := w.served(kind)
		if !ok {
			return nil, fmt.Errorf("the server does not serve %s", kind)
		}
		paramKinds := w.paramKinds(kind)
		// These go now, so that their informers have stopped before their CRDs do.
		err := w.dropSentinels(ctx, kind, func(s *policySentinel) bool { return !s.params.Empty() && !slices.Contains(paramKinds, s.params) })
		if err != nil {
			return nil, err
		}
		var current []*policySentinel
		for _, params := range append(paramKinds, schema.GroupVersionKind{}) {
			s := w.newSentinel(served, params)
			if w.sentinels[s.name] == nil {
				w.sentinels[s.name] = s
				if err := w.Apply(ctx, s.objects...); err != nil {
					return nil, err
				}
			}
			current = append(current, s)
		}
		return func() error {
			if err := w.awaitSentinels(ctx, kind, current); err != nil {
				return err
			}
			return w.dropSentinels(ctx, kind, func(old *policySentinel) bool {
				return !slices.ContainsFunc(current, func(s *policySentinel) bool { return s.name == old.name })
			})
		}, nil
	}
}

// paramKinds lists the kinds of parameter that need a sentinel. A built-in
// kind keeps its own for good: when the last binding that reads such a kind
// goes, the server stops that informer and never starts it again.
func (w *World) paramKinds(kind string) []schema.GroupVersionKind {
	kinds := map[schema.GroupVersionKind]bool{}
	for _, s := range w.sentinels {
		if s.kind == kind && !s.params.Empty() && builtInGroup(s.params.Group) {
			kinds[s.params] = true
		}
	}
	for _, h := range w.held {
		params := KindOf(h.object.Get("spec", "paramKind"))
		if _, served := w.resources[params]; served && h.object.Is(AdmissionGroup, kind) {
			kinds[params] = true
		}
	}
	return slices.Collect(maps.Keys(kinds))
}

func (w *World) newSentinel(served, params schema.GroupVersionKind) *policySentinel {
	s := &policySentinel{kind: served.Kind, params: params, name: fmt.Sprintf("teeth-live-%d", w.nonce)}
	condition := fmt.Sprintf(`{'': true}['%s@1' + request.name]`, s.name)
	var paramKind, paramRef string
	if !params.Empty() {
		s.last = w.lastWrite[params.GroupKind()]
		s.name = fmt.Sprintf("teeth-params-%.6x", sha256.Sum256(fmt.Append(nil, s.kind, params, s.last)))
		condition = fmt.Sprintf(`params.metadata.name == %q && {'': true}['%s@' + params.metadata.resourceVersion]`, s.last.name, s.name)
		paramKind = fmt.Sprintf("paramKind: {apiVersion: %q, kind: %q},", params.GroupVersion(), params.Kind)
		// By selector, because a parameter that is asked for by name is looked up past the cache.
		paramRef = "paramRef: {selector: {}, parameterNotFoundAction: Allow},"
		if w.resources[params].Namespaced && s.last.namespace != "" {
			paramRef = fmt.Sprintf("paramRef: {selector: {}, parameterNotFoundAction: Allow, namespace: %q},", s.last.namespace)
		}
	}
	// No mutating policy sees a DELETE, so none can fail before the validating sentinel is asked.
	operation, rules, actions := "DELETE", `validations: [{expression: "true"}]`, "validationActions: [Warn],"
	if s.kind == mutating {
		operation, actions = "CREATE", ""
		rules = `reinvocationPolicy: Never, mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]`
	}
	head := fmt.Sprintf("apiVersion: %s, metadata: {name: %s}, kind: %s", served.GroupVersion(), s.name, s.kind)
	s.objects = []*source.Node{
		Object(`{%s, spec: {%s %s, failurePolicy: Fail, matchConditions: [{name: echo, expression: %q}], matchConstraints: {
			namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, objectSelector: {matchLabels: {probe: ""}},
			resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [%s]}]}}}`,
			head, paramKind, rules, condition, SentinelNamespace, operation),
		Object(`{%sBinding, spec: {%s %s policyName: %s}}`, head, paramRef, actions, s.name),
	}
	return s
}

func (w *World) awaitSentinels(ctx context.Context, kind string, sentinels []*policySentinel) error {
	method := http.MethodDelete
	if kind == mutating {
		method = http.MethodPost
	}
	return Await(ctx, "the policies and their parameters to take effect", func() (bool, error) {
		said, err := w.probe(ctx, method, sentinelConfigMap("sentinel", ""))
		return !slices.ContainsFunc(sentinels, func(s *policySentinel) bool { return !s.liveIn(said) }), err
	})
}

var sentinelEcho = regexp.MustCompile(`no such key: ([a-z0-9-]+)@(\d+)`)

func (s *policySentinel) liveIn(said string) bool {
	if !s.params.Empty() && s.last.version == "" {
		return !strings.Contains(said, s.name) // neither the deleted parameter nor an unready informer
	}
	written, _ := strconv.ParseUint(s.last.version, 10, 64)
	return slices.ContainsFunc(sentinelEcho.FindAllStringSubmatch(said, -1), func(echo []string) bool {
		seen, _ := strconv.ParseUint(echo[2], 10, 64)
		return echo[1] == s.name && seen >= written
	})
}

func (w *World) dropSentinels(ctx context.Context, kind string, stale func(*policySentinel) bool) error {
	for name, s := range w.sentinels {
		if s.kind != kind || !stale(s) {
			continue
		}
		for _, object := range s.objects {
			collection, err := w.collection(object)
			if err != nil {
				return err
			}
			if err := collection.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
		delete(w.sentinels, name)
	}
	return nil
}
