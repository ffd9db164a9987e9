package kind

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Settings say how a cluster is made. The zero value makes two nodes of the stock images.
type Settings struct {
	// Keep, if set, is told of a cluster that is left running.
	Keep func(name, kubeconfig string)

	nodes int
	// images holds the node image of each minor version, and archive is a file to load them from.
	images  map[string]string
	archive string
	// mirrors maps a registry to the address that is asked in its place.
	mirrors map[string]string
	kubeadm []*source.Node
	cilium  *source.Node
	// engines holds the images that take the place of the stock ones, by their program.
	engines map[string]engineImage
}

// engineImage is pulled, unless there is an archive of it.
type engineImage struct{ name, archive string }

func stockEngines() map[string]engineImage {
	images := map[string]engineImage{components.GatekeeperManager: {name: "openpolicyagent/gatekeeper:" + components.Gatekeeper().Version}}
	for _, program := range components.Kyverno().Programs {
		images[program.Name] = engineImage{name: "reg.kyverno.io/kyverno/" + program.Name + ":" + program.Version}
	}
	return images
}

func (s Settings) engineImage(program string) engineImage {
	return cmp.Or(s.engines[program], stockEngines()[program])
}

const mostNodes = 20

// ReadSettings reads a file of settings, unless its path is empty.
func ReadSettings(path string) (s Settings, err error) {
	if path == "" {
		return s, nil
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return s, &source.Error{File: path, Problem: "cannot read the settings for kind: " + err.Error(), Cure: "correct --kind or TEETH_KIND"}
	}
	file, err := source.NewFile(path, path, raw)
	if err != nil {
		return s, err
	}
	documents, err := file.Parse(nil)
	if err != nil || len(documents) == 0 {
		return s, err
	}
	r := source.Read(documents[0], "the settings for kind", "nodes", "image", "images", "archive", "mirrors", "kubeadm", "cilium", "engines")
	if s.nodes, _ = strconv.Atoi(r.Text("nodes")); r.Has("nodes") && (s.nodes < 1 || s.nodes > mostNodes) {
		r.Fail(r.Key("nodes").Errorf(fmt.Sprintf("give a number from 1 to %d", mostNodes), "a cluster cannot have that many nodes"))
	}
	s.images, s.mirrors = map[string]string{components.DefaultKubernetes: r.Text("image")}, map[string]string{}
	for key, into := range map[string]map[string]string{"images": s.images, "mirrors": s.mirrors} {
		for _, f := range r.Map(key) {
			into[f.Key.Text()] = f.Value.Text()
		}
	}
	archive := func(r source.Reader) string {
		if name := r.Text("archive"); name != "" && !filepath.IsAbs(name) {
			return filepath.Join(filepath.Dir(path), name)
		}
		return r.Text("archive")
	}
	s.archive, s.engines = archive(r), map[string]engineImage{}
	for _, f := range r.Enter(r.Node.Get("engines"), "`engines`", slices.Sorted(maps.Keys(stockEngines()))...).Node.Entries() {
		entry := r.Enter(f.Value, "an engine's image", "image", "archive")
		entry.Require("image", "registry.example/"+f.Key.Text()+":1")
		s.engines[f.Key.Text()] = engineImage{entry.Text("image"), archive(entry)}
	}
	s.kubeadm, s.cilium = r.List("kubeadm"), &source.Node{Shape: source.Map, Fields: r.Map("cilium")}
	return s, r.Err()
}

// HasEnvoy reports whether Cilium is installed with Envoy, as it is unless the settings switch that off.
func (s Settings) HasEnvoy() bool { return s.cilium.Get("envoy", "enabled").Value() != false }

func (s Settings) image(minor string) (string, error) {
	if s.images[minor] == "" && minor != components.DefaultKubernetes {
		return "", fmt.Errorf("no node image is known for Kubernetes %s; name one under `images` in the file of --kind", minor)
	}
	return cmp.Or(s.images[minor], defaults.Image), nil
}

// beforeMutatingPolicies matches the images of the versions in which MutatingAdmissionPolicy is beta.
var beforeMutatingPolicies = regexp.MustCompile(`:v1\.3[45]\.`)

func (s Settings) config(image, shared string) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		Networking: v1alpha4.Networking{DisableDefaultCNI: true, PodSubnet: packets.PodRange, ServiceSubnet: envtest.ServiceRange},
		Nodes:      []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: image, ExtraMounts: []v1alpha4.Mount{{HostPath: shared, ContainerPath: shared}}}},
		// The kubelet refuses a host with the first version of cgroups unless it is told not to.
		KubeadmConfigPatches: []string{"{kind: KubeletConfiguration, failCgroupV1: false}"},
	}
	for range cmp.Or(s.nodes, 2) - 1 {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: image})
	}
	for _, patch := range s.kubeadm {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, patch.YAML())
	}
	if beforeMutatingPolicies.MatchString(image) {
		config.FeatureGates = map[string]bool{"MutatingAdmissionPolicy": true}
		config.RuntimeConfig = map[string]string{"admissionregistration.k8s.io/v1beta1": "true"}
	}
	if len(s.mirrors) > 0 {
		config.ContainerdConfigPatches = []string{"[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = \"" + mirrorFolder + `"`}
	}
	return config
}

const mirrorFolder = "/etc/containerd/certs.d"
