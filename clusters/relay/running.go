package relay

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/proof-of-teeth/teeth/clusters/world"
)

// AwaitRunning returns a pod once its containers run.
func AwaitRunning(ctx context.Context, client kubernetes.Interface, namespace, name string) (pod *corev1.Pod, err error) {
	err = world.Await(ctx, fmt.Sprintf("the pod %s/%s to run", namespace, name), func() (_ bool, err error) {
		if pod, err = client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		return pod.Status.Phase == corev1.PodRunning && pod.Status.PodIP != "", Stuck(pod)
	})
	return pod, err
}

// Stuck says why a pod will not run, if that is plain already.
func Stuck(pod *corev1.Pod) error {
	hopeless := []string{"ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError", "CrashLoopBackOff"}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
			return fmt.Errorf("the container %s cannot run: %s: %s", status.Name, waiting.Reason, waiting.Message)
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return fmt.Errorf("the pod %s/%s has failed: %s %s", pod.Namespace, pod.Name, pod.Status.Reason, pod.Status.Message)
	}
	return nil
}
