package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
)

// Rollout is a Deployment and its pods, oldest first, without those that are going.
type Rollout struct {
	*appsv1.Deployment
	Pods []corev1.Pod
}

// Ready reports whether a pod would get a Service's traffic.
func Ready(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// Complete reports whether every pod is of the newest template, and ready.
func (r Rollout) Complete() bool {
	want := *r.Spec.Replicas
	return r.Status.UpdatedReplicas == want && r.Status.Replicas == want && len(r.Pods) == int(want) &&
		!slices.ContainsFunc(r.Pods, func(pod corev1.Pod) bool { return !Ready(pod) })
}

// AwaitRollout returns a Deployment once its controller has seen the last change and reached holds.
func (c *Cluster) AwaitRollout(ctx context.Context, namespace, name string, reached func(Rollout) bool) (r Rollout, err error) {
	err = world.Await(ctx, fmt.Sprintf("Deployment %s/%s to roll out", namespace, name), func() (_ bool, err error) {
		if r.Deployment, err = c.Client.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		list, err := c.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(r.Spec.Selector)})
		if err != nil {
			return false, err
		}
		r.Pods = slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil || pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == ""
		})
		slices.SortStableFunc(r.Pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		for _, pod := range r.Pods {
			if err := relay.Stuck(&pod); err != nil {
				return false, err
			}
		}
		for _, condition := range r.Status.Conditions {
			if condition.Type == appsv1.DeploymentReplicaFailure {
				return false, fmt.Errorf("its pods are refused: %s", condition.Message)
			}
		}
		return r.Status.ObservedGeneration >= r.Generation && reached(r), nil
	})
	return r, err
}

// Dial connects to a port of a pod from its own node, as the kubelet does.
func (c *Cluster) Dial(pod *corev1.Pod, address string) (net.Conn, error) {
	return c.nodeOf(pod).dial("tcp", address)
}

func images(ctx context.Context, n *node, args ...string) kindexec.Cmd {
	return n.CommandContext(ctx, "ctr", append([]string{"--namespace=k8s.io", "images"}, args...)...)
}

// Tag makes names stand for an image on every node, as a pull would once a tag had moved in its registry.
func (c *Cluster) Tag(ctx context.Context, image string, names ...string) error {
	for _, n := range c.nodes {
		if err := images(ctx, n, append([]string{"tag", "--force", image}, names...)...).Run(); err != nil {
			return err
		}
	}
	return nil
}

// Load copies an image from Docker to the nodes, if Docker has it. Otherwise the nodes pull it.
func (c *Cluster) Load(ctx context.Context, image string) error {
	if exec.CommandContext(ctx, "docker", "image", "inspect", "--", image).Run() != nil {
		return ctx.Err()
	}
	for _, n := range c.nodes {
		save := exec.CommandContext(ctx, "docker", "save", "--", image)
		archive, err := save.StdoutPipe()
		if err := errors.Join(err, save.Start()); err != nil {
			return err
		}
		if err := errors.Join(nodeutils.LoadImageArchive(n, archive), archive.Close(), save.Wait()); err != nil {
			return fmt.Errorf("loading %s: %w", image, err)
		}
	}
	return nil
}

// ThirdParty returns the address of a stand-in outside the cluster, where the probe program answers.
func (c *Cluster) ThirdParty(ctx context.Context) (address string, err error) {
	const place, port = "203.0.113.80", 80
	if len(c.standIns) == 0 {
		c.topology = packets.Topology{Hosts: map[packets.Place][]packets.Port{place: {{Number: port, Protocol: proof.TCP}}}}
		err = c.addHosts(ctx, "PROBE_REPORTS=on")
	}
	return fmt.Sprint(place, ":", port), err
}

// Digest is that of an image on the nodes.
func (c *Cluster) Digest(ctx context.Context, image string) (string, error) {
	lines, err := kindexec.OutputLines(images(ctx, c.nodes[0], "list", "name=="+image))
	if err != nil || len(lines) != 2 {
		return "", fmt.Errorf("the nodes do not have %s: %w", image, err)
	}
	return strings.Fields(lines[1])[2], nil
}
