package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/admission/vary"
	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/source"
)

const group = "checks.teeth.invalid"

var subjectDefinition = world.Object(`{apiVersion: %s/v1, kind: CustomResourceDefinition, metadata: {name: subjects.%s}, spec: {
	group: %[2]s, scope: Cluster, names: {kind: Subject, plural: subjects}, versions: [{name: v1, served: true, storage: true,
	schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, world.CRDGroup, group)

// relate returns, for each of the judged objects, what a check sees as `object`.
func relate(judged, all []*source.Node) (subjects []*source.Node) {
	for _, object := range judged {
		var bundle, selectedBy, selects []*source.Node
		for _, other := range all {
			if other == object || other.Ref().Placed().Namespace != object.Ref().Placed().Namespace {
				continue
			}
			bundle = append(bundle, outline(other))
			if picks(other, object) {
				selectedBy = append(selectedBy, other)
			}
			if picks(object, other) {
				selects = append(selects, cases.Row("manifest", other, "pod", podOf(other)))
			}
		}
		subjects = append(subjects, withoutNulls(cases.Row("apiVersion", group+"/v1", "kind", "Subject", "metadata", cases.Row("name", "subject"),
			"manifest", object.Redacted(), "pod", podOf(object), "selectedBy", list(selectedBy), "selects", list(selects), "bundle", list(bundle))))
	}
	return subjects
}

// withoutNulls drops the fields that are null, as the API server would. Charts render many.
func withoutNulls(subject *source.Node) *source.Node {
	var nulls []source.Path
	subject.Walk(func(at source.Path, n *source.Node) {
		for _, f := range n.Entries() {
			if f.Value.IsNull() {
				nulls = append(nulls, at.Key(f.Key.Text()))
			}
		}
	})
	return subject.Without(nulls...)
}

func list(items []*source.Node) *source.Node { return &source.Node{Shape: source.List, Items: items} }

// outline leaves out what is large, since each object of a namespace is sent with every other.
func outline(object *source.Node) *source.Node {
	if world.IsCRD(object) {
		return object.Without(source.Keys("spec", "versions"))
	}
	return object.Redacted().Without(source.Keys("data"), source.Keys("stringData"), source.Keys("binaryData"), source.Keys("status"))
}

// podOf is a workload's pod template, and nil for any other object.
func podOf(object *source.Node) *source.Node {
	if spec := vary.PodSpec(object); spec != nil {
		return object.At(spec[:len(spec)-1])
	}
	return nil
}

// picks reports whether an object selects a workload's pods, or scales the workload.
func picks(object, workload *source.Node) bool {
	pod, spec := podOf(workload), object.Get("spec")
	if pod == nil {
		return false
	}
	own := labels.Set(pod.Get("metadata", "labels").Strings())
	switch target := spec.Get("scaleTargetRef"); {
	case target != nil:
		return target.Get("name").Text() == workload.Ref().Name && cmp.Or(target.Get("kind").Text(), "Deployment") == workload.Ref().Kind
	case object.Is("", "Service"):
		return len(spec.Get("selector").Entries()) > 0 && labels.SelectorFromSet(spec.Get("selector").Strings()).Matches(own)
	case object.Is("policy", "PodDisruptionBudget"):
		return spec.Get("selector") != nil && selects(spec.Get("selector"), own)
	case object.Is("networking.k8s.io", "NetworkPolicy"):
		return selects(spec.Get("podSelector"), own)
	case object.Is("cilium.io", "CiliumNetworkPolicy"):
		return spec.Get("endpointSelector") != nil && selects(spec.Get("endpointSelector"), own)
	}
	return false
}

func selects(written *source.Node, set labels.Set) bool {
	var decoded metav1.LabelSelector
	if written.Decode(&decoded) != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(&decoded)
	return err == nil && selector.Matches(set)
}

// References lists the images of a workload's containers, each once.
func References(object *source.Node) (all []string) {
	spec := podOf(object).Get("spec")
	for _, container := range slices.Concat(spec.Get("containers").Elements(), spec.Get("initContainers").Elements()) {
		if reference := container.Get("image").Text(); !slices.Contains(all, reference) {
			all = append(all, reference)
		}
	}
	return all
}

// perImage returns each subject once for each of its images, with what that says of itself.
func (j *judge) perImage(r source.Reader, subjects []*source.Node) (all []*source.Node) {
	for _, subject := range subjects {
		for _, reference := range References(subject.Get("manifest")) {
			facts, err := j.inspect(reference)
			if err != nil {
				r.Fail(r.Key(ofImages).Errorf("add an Image with that reference to `setup`", "cannot read the image %s: %v", reference, err))
				return nil
			}
			text, _ := json.Marshal(facts) // it holds only text
			image, _ := source.FromJSON(text)
			seen, _ := subject.Set(source.Keys("image"), image)
			all = append(all, seen)
		}
	}
	return all
}

func (j *judge) inspect(reference string) (images.Facts, error) {
	if j.suite.Inspect != nil {
		return j.suite.Inspect(reference)
	}
	if j.standIns == nil {
		keys := images.Keys{}
		stocked, err := images.Stock(j.suite.Setup, keys)
		if err != nil {
			return images.Facts{}, err
		}
		j.standIns = &images.Source{StandIns: stocked, Trusted: keys.Trusted()}
	}
	return j.standIns.Inspect(context.Background(), reference)
}
