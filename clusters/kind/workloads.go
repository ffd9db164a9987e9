package kind

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/proof-of-teeth/teeth/clusters/relay"
	"github.com/proof-of-teeth/teeth/clusters/world"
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

// Tag makes a name stand for an image on every node, as a pull would once the tag had moved in its registry.
func (c *Cluster) Tag(ctx context.Context, image, name string) error {
	for _, n := range c.nodes {
		if err := images(ctx, n, "tag", "--force", image, name).Run(); err != nil {
			return err
		}
	}
	return nil
}

// Digest is that of an image on the nodes.
func (c *Cluster) Digest(ctx context.Context, image string) (string, error) {
	lines, err := kindexec.OutputLines(images(ctx, c.nodes[0], "list", "name=="+image))
	if err != nil || len(lines) != 2 {
		return "", fmt.Errorf("the nodes do not have %s: %w", image, err)
	}
	return strings.Fields(lines[1])[2], nil
}
