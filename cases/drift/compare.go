package drift

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

var (
	podResource         = corev1.SchemeGroupVersion.WithResource("pods")
	applicationResource = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
)

// nothing stands for a value that is not recorded, or not reported.
const nothing = "nothing"

// observe reads the pods of the given namespaces.
func (c driftCase) observe(ctx context.Context, client dynamic.Interface, rec record, namespaces ...string) proof.Observation {
	o := proof.Observation{Case: c.Name, Status: proof.Passed, Observed: proof.Matches}
	var remark string
	comparisons, err := rec.comparePods(ctx, client, namespaces)
	if err == nil && rec.application != "" {
		var applied proof.Comparison
		applied, remark, err = rec.compareApplication(ctx, client)
		comparisons = append(comparisons, applied)
	}
	if err != nil {
		return proof.Observation{Case: c.Name, Status: proof.CaseError, Detail: err.Error()}
	}
	var differences []string
	for _, one := range comparisons {
		if !slices.Equal(one.Reported, []string{one.Recorded}) {
			o.Observed = proof.Drifted
			differences = append(differences, fmt.Sprintf("%s: the release has %s, the cluster %s", one.Subject, one.Recorded, strings.Join(one.Reported, " and ")))
		}
	}
	if o.Comparisons = comparisons; o.Observed != c.Expect {
		o.Status, o.Detail = proof.Failed, cmp.Or(strings.Join(differences, "\n")+remark, "expected drift, but the cluster runs what was released")
	}
	return o
}

func (rec record) comparePods(ctx context.Context, client dynamic.Interface, namespaces []string) (all []proof.Comparison, _ error) {
	var running []corev1.Pod
	for _, namespace := range namespaces {
		listed, err := client.Resource(podResource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(rec.selector).String(), FieldSelector: "status.phase=Running"})
		if err != nil {
			return nil, err
		}
		if len(listed.Items) == 0 {
			return nil, fmt.Errorf("no pod with the labels %s runs in %s, so there is nothing to compare", labels.Set(rec.selector), namespace)
		}
		for _, item := range listed.Items {
			var pod corev1.Pod
			if err := source.FromValue(item.Object).Decode(&pod); err != nil {
				return nil, err
			}
			running = append(running, pod)
		}
	}
	compare := func(subject, recorded string, of func(corev1.Pod) string) {
		reported := map[string]bool{}
		for _, pod := range running {
			reported[cmp.Or(of(pod), nothing)] = true
		}
		all = append(all, proof.Comparison{Subject: subject, Recorded: cmp.Or(recorded, nothing), Reported: slices.Sorted(maps.Keys(reported))})
	}
	// A container that the release does not know has drifted too.
	containers := slices.Collect(maps.Keys(rec.images))
	for _, pod := range running {
		containers = slices.AppendSeq(containers, maps.Keys(digests(pod)))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(containers))) {
		compare("the image of "+name, rec.images[name], func(pod corev1.Pod) string { return digests(pod)[name] })
	}
	for _, key := range slices.Sorted(maps.Keys(rec.annotations)) {
		compare("the annotation "+key, rec.annotations[key], func(pod corev1.Pod) string { return pod.Annotations[key] })
	}
	return all, nil
}

// digests are those that the kubelet reports, whatever the spec asks for.
func digests(pod corev1.Pod) map[string]string {
	found := map[string]string{}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		found[status.Name] = cmp.Or(digest.FindString(status.ImageID), "no digest")
	}
	return found
}

// compareApplication reads the sync history. status.sync.revision is only the revision that was last compared.
func (rec record) compareApplication(ctx context.Context, client dynamic.Interface) (_ proof.Comparison, remark string, _ error) {
	namespace, name, _ := strings.Cut(rec.application, "/")
	stored, err := client.Resource(applicationResource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return proof.Comparison{}, "", fmt.Errorf("reading the Application %s: %w", rec.application, err)
	}
	status, applied := source.FromValue(stored.Object).Get("status"), nothing
	if history := status.Get("history").Elements(); len(history) > 0 {
		last := history[len(history)-1]
		applied = cmp.Or(last.Get("revision").Text(), strings.Join(last.Get("revisions").Texts(), ","), nothing)
	}
	if applied != rec.commit && status.Get("sync", "revision").Text() == rec.commit {
		remark = "\nArgo CD has compared the release's revision, and has not applied it"
	}
	return proof.Comparison{Subject: "the revision that Argo CD applied", Recorded: rec.commit, Reported: []string{applied}}, remark, nil
}
