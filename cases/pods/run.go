package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/proof-of-teeth/teeth/clusters/kind"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// run is one story, live on the cluster.
type run struct {
	*story
	cluster *kind.Cluster
	// objects are as they are written, after the steps so far.
	objects []*source.Node
	// digest is that of the probe's reviewed image, and edited names the ConfigMaps that steps change.
	digest string
	edited []string
	drains bool

	// pods are those that are ready, and took is how long the last step took to reach them.
	pods []corev1.Pod
	took time.Duration
}

// tell runs the workload and takes each step, once the one before it has arrived.
func (r *run) tell(ctx context.Context) (err error) {
	workload := find(r.objects, r.of)
	if workload == nil {
		return fmt.Errorf("there is no %s", r.of)
	}
	r.objects = slices.DeleteFunc(r.objects, func(n *source.Node) bool { return isDeployment(n) && n != workload })
	for _, s := range r.steps {
		changed, _ := s.changes(r.objects) // what a later step makes is not there to be edited yet
		for _, object := range changed {
			if was := find(r.objects, object.Ref()); was != nil && was != workload {
				r.edited = append(r.edited, object.Ref().Name)
			}
		}
	}
	if r.digest, err = r.cluster.Digest(ctx, kind.Reviewed); err != nil {
		return err
	}
	if err := cmp.Or(r.cluster.Tag(ctx, kind.Reviewed, played+":tag", played+"@"+r.digest), r.become(ctx, false)); err != nil {
		return err
	}
	for i, s := range r.steps {
		started := time.Now()
		if err := r.take(ctx, s, r.midway && i == len(r.steps)-1); err != nil {
			return err
		}
		r.took = time.Since(started)
	}
	return nil
}

// become writes the objects, and waits for the rollout or for its first pod.
func (r *run) become(ctx context.Context, stopped bool) error {
	workload, err := r.cast(find(r.objects, r.of), stopped)
	if err != nil {
		return err
	}
	if r.own {
		for _, container := range slices.Concat(workload.Get("spec", "template", "spec", "containers").Elements(), workload.Get("spec", "template", "spec", "initContainers").Elements()) {
			if err := r.cluster.Load(ctx, container.Get("image").Text()); err != nil {
				return err
			}
		}
	}
	// The Deployment comes last, after what its pods read.
	if err := r.cluster.World.Become(ctx, world.Surround(with(r.objects, []*source.Node{workload}), nil)); err != nil {
		return err
	}
	if !stopped {
		return r.await(ctx, kind.Rollout.Complete)
	}
	before := r.pods
	return r.await(ctx, func(rollout kind.Rollout) bool {
		return slices.ContainsFunc(rollout.Pods, func(pod corev1.Pod) bool {
			return kind.Ready(pod) && !slices.ContainsFunc(before, func(old corev1.Pod) bool { return old.UID == pod.UID })
		})
	})
}

func (r *run) await(ctx context.Context, reached func(kind.Rollout) bool) error {
	rollout, err := r.cluster.AwaitRollout(ctx, r.of.Namespace, r.of.Name, reached)
	if r.pods = slices.DeleteFunc(rollout.Pods, func(pod corev1.Pod) bool { return !kind.Ready(pod) }); err == nil && len(r.pods) == 0 {
		return errors.New("it has no pod to ask")
	}
	return err
}

func (r *run) take(ctx context.Context, s step, stopped bool) error {
	switch s.action {
	case move:
		return r.cluster.Tag(ctx, kind.Moved, played+":tag")
	case restart:
		for i, pod := range r.pods {
			if i == 0 || s.all {
				if err := r.cluster.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}); err != nil {
					return err
				}
			}
		}
		return r.await(ctx, kind.Rollout.Complete)
	default:
	}
	changed, err := s.changes(r.objects)
	if err != nil {
		return err
	}
	edited := slices.DeleteFunc(slices.Clone(changed), func(n *source.Node) bool { return isDeployment(n) || find(r.objects, n.Ref()) == nil })
	for _, configMap := range edited {
		if find(r.objects, configMap.Ref()).Get("immutable").Value() == true {
			return fmt.Errorf("%s is immutable, so it cannot be edited", configMap.Ref())
		}
	}
	r.objects = with(r.objects, changed)
	if err := r.become(ctx, stopped); err != nil {
		return err
	}
	for _, configMap := range edited {
		for _, pod := range r.pods {
			if err := r.awaitArrival(ctx, &pod, configMap); err != nil {
				return err
			}
		}
	}
	return nil
}

// syncLimit is well past the kubelet's minute between two looks at a pod, and its jitter.
const syncLimit = 3 * time.Minute

// awaitArrival returns when the kubelet has written a ConfigMap's new data into the pod's volumes.
func (r *run) awaitArrival(ctx context.Context, pod *corev1.Pod, configMap *source.Node) error {
	var nudged time.Time
	return world.AwaitFor(ctx, syncLimit, fmt.Sprintf("%s to reach the pods", configMap.Ref()), func() (bool, error) {
		// Any change to a pod makes the kubelet look at it, but it may not have the new data yet.
		if !r.patient && time.Since(nudged) > time.Second {
			nudged = time.Now()
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"teeth.invalid/nudge": "%d"}}}`, nudged.UnixNano())
			if _, err := r.cluster.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return false, err
			}
		}
		for file, want := range witnessed(pod, configMap) {
			if got, err := r.report(ctx, pod, "file", file); err != nil || got != want {
				return false, ctx.Err()
			}
		}
		return true, nil
	})
}

// clear returns when the pods have gone, for until then the kubelet would hand their ConfigMaps to the next ones.
func (r *run) clear(ctx context.Context) error {
	// The namespaces stay, since no pod can be deleted from one that has gone.
	if err := r.cluster.World.Become(ctx, world.Surround(slices.DeleteFunc(slices.Clone(r.objects), isDeployment), r.objects)); err != nil && !errors.As(err, new(*world.Refusal)) {
		return err
	}
	pods := r.cluster.Client.CoreV1().Pods(r.of.Namespace)
	made := metav1.ListOptions{LabelSelector: "pod-template-hash,k8s-app!=kube-dns,io.cilium/app!=operator"}
	err := world.Await(ctx, "the pods to go", func() (bool, error) {
		// Nothing more is asked of them, so they need not have their grace period. If this fails, they still go.
		_ = pods.DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}, made)
		left, err := pods.List(ctx, made)
		return err == nil && len(left.Items) == 0, err
	})
	return cmp.Or(err, r.cluster.Empty(ctx))
}
