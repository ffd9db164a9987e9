// Package components finds, downloads or builds the programs that teeth starts.
package components

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
)

// pins holds a go.mod and a go.sum for each module, under other names because
// a folder that has a go.mod cannot be embedded.
//
//go:embed pins
var pins embed.FS

// Component is a set of programs that are installed together.
type Component struct {
	Name, Version string
	// Key is what `teeth doctor --install` calls it.
	Key      string
	Programs []Program
	// folders maps a name in the component to a folder of module that its programs need at run time.
	module string
	// pin has the module, if no program's does.
	pin     string
	folders map[string]string
	// Minutes is about how many CPU minutes a first build takes.
	Minutes int
	// released is true if envtest may have an archive of this version.
	released bool
}

// Program is one executable, and how to build it.
type Program struct {
	Name, Version string
	pin, pkg      string
	// stamps are the linker's -X settings, through which it learns its version.
	stamps []string
	// sources are packages of the fixtures that it is built from, and forPods builds it for Linux.
	sources fs.FS
	forPods bool
}

// The programs of a control plane.
const (
	APIServer = "kube-apiserver"
	Etcd      = "etcd"
)

// DefaultKubernetes is the newest of KubernetesVersions.
const DefaultKubernetes = "1.37"

// KubernetesVersions are the minor versions that are pinned.
var KubernetesVersions = []string{"1.35", "1.36", DefaultKubernetes}

// Kubernetes is the control plane of one of KubernetesVersions.
func Kubernetes(minor string) Component {
	pin := "kube-apiserver-" + minor
	version := pinnedVersion(pin, "k8s.io/kubernetes")
	const stamp = "k8s.io/component-base/version."
	return Component{
		Name: "kubernetes", Key: "kubernetes-" + minor, Version: version, Minutes: 13, released: true,
		Programs: []Program{
			{
				Name: APIServer, Version: version, pin: pin, pkg: "k8s.io/kubernetes/cmd/kube-apiserver",
				stamps: []string{stamp + "gitVersion=" + version, stamp + "gitMajor=1", stamp + "gitMinor=" + strings.TrimPrefix(minor, "1.")},
			},
			{Name: Etcd, Version: pinnedVersion("etcd", "go.etcd.io/etcd/server/v3"), pin: "etcd", pkg: "go.etcd.io/etcd/server/v3"},
		},
	}
}

// The programs and folders of Cilium.
const (
	CiliumAgent = "cilium-agent"
	CiliumCNI   = "cilium-cni"
	CiliumBPF   = "bpf"
	// CRDs is the folder of a component's CustomResourceDefinitions.
	CRDs = "crds"
)

// Cilium is the agent and its CNI plugin.
func Cilium() Component {
	const module = "github.com/cilium/cilium"
	version := pinnedVersion("cilium", module)
	// The agent wants a revision and a date beside the version.
	stamps := []string{module + "/pkg/version.ciliumVersion=" + version + " module undated"}
	return Component{
		Name: "cilium", Key: "cilium", Version: version, Minutes: 12,
		Programs: []Program{
			{Name: CiliumAgent, Version: version, pin: "cilium", pkg: module + "/daemon", stamps: stamps},
			{Name: CiliumCNI, Version: version, pin: "cilium", pkg: module + "/plugins/cilium-cni", stamps: stamps},
		},
		module: module, folders: map[string]string{CiliumBPF: "bpf", CRDs: "pkg/k8s/apis/cilium.io/client/crds"},
	}
}

// The program and the folder of Gatekeeper.
const (
	GatekeeperManager = "gatekeeper"
	GatekeeperRelease = "deploy"
)

// Gatekeeper is its one program, and the manifest that installs it.
func Gatekeeper() Component {
	const module = "github.com/open-policy-agent/gatekeeper/v3"
	version := pinnedVersion("gatekeeper", module)
	return Component{
		Name: "gatekeeper", Key: "gatekeeper", Version: version, Minutes: 6,
		Programs: []Program{{Name: GatekeeperManager, Version: version, pin: "gatekeeper", pkg: module, stamps: []string{module + "/pkg/version.Version=" + version}}},
		module:   module, folders: map[string]string{GatekeeperRelease: "deploy"},
	}
}

// Manifests is the component without its programs, for where those come as images.
func (c Component) Manifests() Component {
	return Component{Name: c.Name + "-manifests", Key: c.Key, Version: c.Version, Minutes: 1, pin: c.Programs[0].pin, module: c.module, folders: c.folders}
}

// All lists the pinned components.
func All() []Component {
	var all []Component
	for _, minor := range slices.Backward(KubernetesVersions) {
		all = append(all, Kubernetes(minor))
	}
	return append(append(all, Cilium(), Gatekeeper(), Kyverno(), KyvernoCLI(), Collector(), Probe(), CiliumChart()), allDefinitions()...)
}

// Select finds components by their keys. A name alone stands for the newest version.
func Select(keys []string) ([]Component, error) {
	var found []Component
	all := All()
	for _, key := range keys {
		i := slices.IndexFunc(all, func(c Component) bool { return c.Key == key || c.Name == key })
		if i < 0 {
			return nil, fmt.Errorf("there is no component %q\n  `teeth doctor` lists them", key)
		}
		found = append(found, all[i])
	}
	return found, nil
}

func pinFile(name string) []byte {
	data, err := pins.ReadFile("pins/" + name)
	if err != nil {
		panic(err) // the catalog names a pin that is not embedded
	}
	return data
}

// mainFile is the main.go of a program that is assembled from libraries, and otherwise empty.
func mainFile(pin string) []byte {
	data, _ := pins.ReadFile("pins/" + pin + ".main")
	return data
}

// pinnedVersion reads the version from the pin, so that it is written once.
func pinnedVersion(pin, module string) string {
	_, rest, _ := strings.Cut(string(pinFile(pin+".mod")), module+" v")
	return "v" + strings.Fields(rest)[0]
}

// folder names the component's entry in the cache. A changed pin gets a new entry.
func (c Component) folder() string {
	sum := sha256.New()
	for _, p := range c.Programs {
		sum.Write(pinFile(p.pin + ".mod"))
		sum.Write(mainFile(p.pin))
		hashFiles(sum, p.sources)
		sum.Write(fmt.Append(nil, p.stamps))
	}
	sum.Write(fmt.Append(nil, c.folders))
	return fmt.Sprintf("%s-%s-%s-%s-%x", c.Name, c.Version, runtime.GOOS, runtime.GOARCH, sum.Sum(nil)[:4])
}

func (c Component) String() string { return c.Name + " " + c.Version }
