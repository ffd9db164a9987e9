package components

import (
	"maps"
	"path"
	"slices"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// definitions says, for each third-party CRD that a suite can ask for by name, which file of which module holds it.
var definitions = map[string]struct{ project, module, file string }{
	"applications.argoproj.io":                  {"argo-cd", "github.com/argoproj/argo-cd/v3", "manifests/crds/application-crd.yaml"},
	"ciliumnetworkpolicies.cilium.io":           {"cilium", "github.com/cilium/cilium", "pkg/k8s/apis/cilium.io/client/crds/v2/ciliumnetworkpolicies.yaml"},
	"externalsecrets.external-secrets.io":       {"external-secrets", "github.com/external-secrets/external-secrets", "config/crds/bases/external-secrets.io_externalsecrets.yaml"},
	"gateways.gateway.networking.k8s.io":        {"gateway-api", "sigs.k8s.io/gateway-api", "config/crd/standard/gateway.networking.k8s.io_gateways.yaml"},
	"httproutes.gateway.networking.k8s.io":      {"gateway-api", "sigs.k8s.io/gateway-api", "config/crd/standard/gateway.networking.k8s.io_httproutes.yaml"},
	"scaledobjects.keda.sh":                     {"keda", "github.com/kedacore/keda/v2", "config/crd/bases/keda.sh_scaledobjects.yaml"},
	"verticalpodautoscalers.autoscaling.k8s.io": {"vertical-pod-autoscaler", "k8s.io/autoscaler/vertical-pod-autoscaler", "deploy/vpa-v1-crd-gen.yaml"},
}

// DefinitionNames lists the CRDs that are pinned.
func DefinitionNames() []string { return slices.Sorted(maps.Keys(definitions)) }

// StandFor is the object that takes the place of a pinned CRD until a server needs it.
func StandFor(name string) *source.Node {
	return source.FromValue(map[string]any{"apiVersion": "teeth/v1", "kind": "Definition", "metadata": map[string]any{"name": name}})
}

// IsDefinition reports whether the object stands for a pinned CRD.
func IsDefinition(object *source.Node) bool {
	return object.Is("teeth", "Definition") && definitions[object.Ref().Name].file != ""
}

// Definition is the component that holds one of DefinitionNames, and the file in it.
func Definition(name string) (_ Component, file string) {
	d := definitions[name]
	return Component{
		Name: d.project + "-crds", Key: d.project + "-crds", Version: pinnedVersion("definitions", d.module), Minutes: 1,
		pin: "definitions", module: d.module, folders: map[string]string{CRDs: path.Dir(d.file)},
	}, path.Join(CRDs, path.Base(d.file))
}

func allDefinitions() (all []Component) {
	for _, name := range DefinitionNames() {
		c, _ := Definition(name)
		all = append(all, c)
	}
	return slices.CompactFunc(all, func(a, b Component) bool { return a.Key == b.Key })
}
