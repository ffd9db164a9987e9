package kind

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/scratch"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/fixtures/probe/wire"
)

// venue runs an engine's programs as pods on the control plane's own network, so
// that they, the API server and teeth reach each other on loopback just as with envtest.
// The two loopbacks are joined through sockets in a folder that the node has too.
type venue struct {
	*Cluster
	shared  *scratch.Dir
	tunnels []io.Closer
	loaded  map[string]bool
	pods    int
}

func (v *venue) Folder(prefix string) (string, error) { return os.MkdirTemp(v.shared.Path, prefix+"-") }

func (v *venue) socket(port int) string {
	return filepath.Join(v.shared.Path, fmt.Sprint(port, ".sock"))
}

// forward returns once the node listens.
func (v *venue) forward(args ...string) error {
	conn, err := v.nodes[0].tethered(append([]string{relay.Program, "forward"}, args...)...)
	if err != nil {
		return err
	}
	if _, err := bufio.NewReader(conn).ReadString('\n'); err != nil {
		return errors.Join(err, conn.Close())
	}
	v.tunnels = append(v.tunnels, conn)
	return nil
}

func (v *venue) Port() (int, error) {
	near, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	port := near.Addr().(*net.TCPAddr).Port
	v.tunnels = append(v.tunnels, near)
	go func() { _ = wire.Forward(near, "unix", v.socket(port)) }() // until close
	return port, v.forward("unix", v.socket(port), "tcp", near.Addr().String())
}

func (v *venue) Listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	socket := v.socket(listener.Addr().(*net.TCPAddr).Port)
	near, err := net.Listen("unix", socket)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	v.tunnels = append(v.tunnels, near, listener)
	go func() { _ = wire.Forward(near, "tcp", listener.Addr().String()) }() // until close
	return listener, v.forward("tcp", listener.Addr().String(), "unix", socket)
}

func (v *venue) Kubeconfig(name string, groups []string) ([]byte, error) {
	config, err := clientcmd.LoadFromFile(v.file(v.name, ".kubeconfig"))
	if err != nil {
		return nil, err
	}
	for _, cluster := range config.Clusters {
		cluster.Server = "https://127.0.0.1:6443"
	}
	for _, user := range config.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = name, groups
	}
	return clientcmd.Write(*config)
}

func (v *venue) Launch(ctx context.Context, command envtest.Command) (func(), <-chan struct{}, error) {
	program := filepath.Base(command.Program)
	image := v.parts.engineImage(program)
	if err := v.load(image.archive); err != nil {
		return nil, nil, err
	}
	v.pods++
	pods := v.admin.CoreV1().Pods(system)
	pod, err := pods.Create(ctx, v.pod(fmt.Sprintf("teeth-%s-%d", program, v.pods), image.name, command), metav1.CreateOptions{})
	if err != nil {
		return nil, nil, err
	}
	if err := world.AwaitFor(ctx, pullLimit, "its pod to run", func() (_ bool, err error) {
		if pod, err = pods.Get(ctx, pod.Name, metav1.GetOptions{}); err != nil || pod.Status.Phase != corev1.PodPending {
			return true, err
		}
		return false, relay.Stuck(pod)
	}); err != nil {
		return nil, nil, err
	}
	// The log ends with the program.
	log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(context.WithoutCancel(ctx))
	if err != nil {
		return nil, nil, err
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_, _ = io.Copy(command.Output, log)
		_ = log.Close()
	}()
	return func() {
		// Deleting the pod would let the program take its webhooks away first.
		if len(pod.Status.ContainerStatuses) == 0 || v.nodes[0].Command("ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=KILL", path.Base(pod.Status.ContainerStatuses[0].ContainerID)).Run() != nil {
			_ = log.Close()
		}
	}, gone, nil
}

func (v *venue) load(archive string) error {
	if archive == "" || v.loaded[archive] {
		return nil
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	v.loaded[archive] = true
	return errors.Join(nodeutils.LoadImageArchive(v.nodes[0], file), file.Close())
}

func (v *venue) pod(name, image string, command envtest.Command) *corev1.Pod {
	container := corev1.Container{
		Name: "engine", Image: image, ImagePullPolicy: corev1.PullIfNotPresent, Args: command.Args, WorkingDir: command.Home,
		VolumeMounts:    []corev1.VolumeMount{{Name: "shared", MountPath: v.shared.Path}},
		SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(os.Getuid()))},
	}
	for _, variable := range command.Env {
		name, value, _ := strings.Cut(variable, "=")
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
		NodeName: v.nodes[0].String(), HostNetwork: true, RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false),
		Containers: []corev1.Container{container},
		Volumes:    []corev1.Volume{{Name: "shared", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: v.shared.Path}}}},
	}}
}

func (v *venue) close() {
	for _, tunnel := range v.tunnels {
		_ = tunnel.Close()
	}
	v.tunnels = nil
}
