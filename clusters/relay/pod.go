package relay

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/proof-of-teeth/teeth/clusters/packets"
)

const (
	// Program is where the probe is in its image, and Container what a probe pod calls it.
	Program, Container = "/probe", "probe"
	// Image is the name under which the image is written.
	Image = "teeth.invalid/probe:1"
	// BuildVariable is set in the image, to tell one build of it from another.
	BuildVariable = "PROBE_BUILD"
	user          = 65532
)

// WriteImage writes images of the probe program as `docker save` would: one for each tag, with the build that it maps to.
func WriteImage(w io.Writer, program string, builds map[string]string) error {
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err = files.WriteHeader(&tar.Header{Name: Program[1:], Mode: 0o755, Size: int64(len(content))})
	if _, unwritten := files.Write(content); errors.Join(err, unwritten, files.Close()) != nil {
		return errors.Join(err, unwritten)
	}
	images := map[name.Reference]v1.Image{}
	for tag, build := range builds {
		reference, err := name.NewTag(tag)
		if err != nil {
			return err
		}
		base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
			Config: v1.Config{Entrypoint: []string{Program}, User: fmt.Sprint(user), Env: []string{BuildVariable + "=" + build}}})
		if err != nil {
			return err
		}
		if images[reference], err = mutate.AppendLayers(base, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer)); err != nil {
			return err
		}
	}
	return tarball.MultiRefWrite(images, w)
}

// Serving is the arguments with which the probe answers as a place, on its ports of an address or of all.
func Serving(place packets.Place, address string, ports []packets.Port) []string {
	args := []string{"serve", string(place)}
	for _, port := range ports {
		args = append(args, fmt.Sprintf("%s:%d/%s", address, port.Number, port.Protocol))
	}
	return args
}

// LowPorts lets a pod listen below 1024 without a capability. Even the restricted standard allows it.
var LowPorts = corev1.Sysctl{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}

// Pod is a probe pod that meets the restricted standard, and has no token.
func Pod(p packets.Pod, ports []packets.Port, image string) *corev1.Pod {
	pod := p.Object()
	pod.Spec.AutomountServiceAccountToken, pod.Spec.EnableServiceLinks = new(false), new(false)
	pod.Spec.RestartPolicy, pod.Spec.TerminationGracePeriodSeconds = corev1.RestartPolicyNever, new(int64(1))
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{LowPorts}}
	container := &pod.Spec.Containers[0]
	container.Image, container.Args = image, Serving(p.Place(), "", ports)
	container.SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	return pod
}
