package vary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Workload is a kind that holds a pod's spec.
type Workload struct {
	APIVersion, Kind string
	// template leads to the pod's metadata and spec, and rest is what else the kind needs.
	template []string
	rest     string
}

// Workloads lists them all, the usual ones first.
var Workloads = []Workload{
	{"v1", "Pod", nil, "{}"},
	{"apps/v1", "Deployment", []string{"spec", "template"}, "{selector: {}}"},
	{"batch/v1", "CronJob", []string{"spec", "jobTemplate", "spec", "template"}, `{schedule: "0 0 * * *"}`},
	{"apps/v1", "StatefulSet", []string{"spec", "template"}, "{selector: {}}"},
	{"apps/v1", "DaemonSet", []string{"spec", "template"}, "{selector: {}}"},
	{"apps/v1", "ReplicaSet", []string{"spec", "template"}, "{selector: {}}"},
	{"batch/v1", "Job", []string{"spec", "template"}, "{}"},
	{"v1", "ReplicationController", []string{"spec", "template"}, "{}"},
}

// PodSpec returns where the object has a pod's spec, or nil if it is no workload.
func PodSpec(object *source.Node) source.Path {
	for _, w := range Workloads {
		if w.APIVersion == object.Get("apiVersion").Text() && w.Kind == object.Ref().Kind {
			return source.Keys(w.template...).Key("spec")
		}
	}
	return nil
}

// From returns the pod of another workload as one of this kind, with the same metadata.
func (w Workload) From(object *source.Node) *source.Node {
	at := PodSpec(object)
	if object.Ref().Kind == w.Kind {
		return object
	}
	pod, own := object.At(at[:len(at)-1]), object.Get("metadata")
	spec := pod.Get("spec").Without(source.Keys("restartPolicy"), source.Keys("activeDeadlineSeconds"))
	if strings.HasSuffix(w.Kind, "Job") {
		spec = with(spec, source.Keys("restartPolicy"), source.FromValue("Never"))
	}
	converted := with(world.Object("{apiVersion: %s, kind: %s, metadata: {}, spec: %s}", w.APIVersion, w.Kind, w.rest), source.Keys("metadata"), own)
	if w.template == nil {
		for _, key := range []string{"labels", "annotations"} {
			for _, f := range pod.Get("metadata", key).Entries() {
				converted = with(converted, source.Keys("metadata", key, f.Key.Text()), f.Value)
			}
		}
		return with(converted, source.Keys("spec"), spec)
	}
	labels := pod.Get("metadata", "labels")
	if len(labels.Entries()) == 0 {
		labels = world.Object("{app: example}")
	}
	template := source.Keys(w.template...)
	converted = with(converted, template.Key("metadata", "labels"), labels)
	if annotations := pod.Get("metadata", "annotations"); annotations != nil {
		converted = with(converted, template.Key("metadata", "annotations"), annotations)
	}
	if converted.Get("spec", "selector") != nil {
		converted = with(converted, source.Keys("spec", "selector", "matchLabels"), &source.Node{Shape: source.Map, Fields: labels.Fields[:1]})
	}
	if replicas := object.Get("spec", "replicas"); replicas != nil && shapeOf(converted, nil).below("spec").below("replicas").form == number {
		converted = with(converted, source.Keys("spec", "replicas"), replicas)
	}
	return with(converted, template.Key("spec"), spec)
}

// bodies holds what the API demands of the kinds that need more than a name.
var bodies = map[string]string{
	"Pod":                     `{spec: {containers: [{name: app, image: "registry.example/app:1"}]}}`,
	"Service":                 `{spec: {ports: [{name: http, port: 80}]}}`,
	"Ingress":                 `{spec: {defaultBackend: {service: {name: app, port: {number: 80}}}}}`,
	"PersistentVolumeClaim":   `{spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
	"HorizontalPodAutoscaler": `{spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}}}`,
	"RoleBinding":             `{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`,
	"ClusterRoleBinding":      `{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`,
}

// Least returns the smallest object of a kind that is likely to be valid.
func (s *Stock) Least(kind schema.GroupVersionKind) *source.Node {
	if i := slices.IndexFunc(Workloads[1:], func(w Workload) bool { return w.Kind == kind.Kind && w.APIVersion == kind.GroupVersion().String() }); i >= 0 {
		return Workloads[i+1].From(s.Least(schema.GroupVersionKind{Version: "v1", Kind: "Pod"}))
	}
	object := world.Object("{apiVersion: %q, kind: %q, metadata: {name: example}}", kind.GroupVersion(), kind.Kind)
	body := world.Object("%s", cmp.Or(bodies[kind.Kind], "{}"))
	if root := shapeOf(object, s.CRDs); root.schema != nil {
		if body = root.least().Without(source.Keys("metadata"), source.Keys("kind"), source.Keys("apiVersion")); root.below("spec").form != absent {
			body = with(body, source.Keys("spec"), root.below("spec").least())
		}
	}
	object.Fields = append(object.Fields, body.Fields...)
	return object
}

// Kind finds the kind that a resource holds. Of several versions it takes the stable one.
func (s *Stock) Kind(group, resource string) (found schema.GroupVersionKind, ok bool) {
	for _, crd := range s.CRDs {
		spec := crd.Get("spec")
		for _, version := range spec.Get("versions").Elements() {
			if (group == "*" || spec.Get("group").Text() == group) && spec.Get("names", "plural").Text() == resource && version.Get("served").Value() == true {
				return schema.GroupVersionKind{Group: spec.Get("group").Text(), Version: version.Get("name").Text(), Kind: spec.Get("names", "kind").Text()}, true
			}
		}
	}
	for _, kind := range slices.SortedFunc(maps.Keys(scheme.Scheme.AllKnownTypes()), func(a, b schema.GroupVersionKind) int { return cmp.Compare(a.String(), b.String()) }) {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		if plural.Resource == resource && (group == "*" || kind.Group == group) && len(kind.Version) == len("v1") {
			found, ok = kind, true
		}
	}
	return found, ok
}
