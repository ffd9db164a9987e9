package kyverno

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/proof-of-teeth/teeth/clusters/world"
)

// Kyverno writes no report of a dry run. So a call that the API server made is
// made again, as if it were none, and the report is read on its way to storage.

const reportsPath = "/teeth/reports"

// outcome is a result as Kyverno's reports have it.
type outcome string

const (
	passed  outcome = "pass"
	failed  outcome = "fail"
	skipped outcome = "skip"
	broken  outcome = "error"
	// unscored is a failure of a policy that asks not to be scored.
	unscored outcome = "warn"
)

// entry is one result in a report.
type entry struct {
	Source, Policy, Rule, Message string
	Result                        outcome
	Properties                    map[string]string
}

func (e entry) objects() bool { return e.Result == failed || e.Result == unscored }

// keepReport refuses each report, so that no suite finds another's.
func (t *tap) keepReport(request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	var report struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ Results []entry }
	}
	if err := json.Unmarshal(request.Object.Raw, &report); err != nil {
		return nil, err
	}
	// A report is named for the request, or by a scan for the object.
	about := strings.TrimSuffix(report.Metadata.GenerateName, "-")
	t.mu.Lock()
	defer t.mu.Unlock()
	if kept, wanted := t.reports[about]; wanted {
		t.reports[about] = append(kept, report.Spec.Results)
	}
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{Message: "teeth has read this report, and keeps none"}}, nil
}

// inbox is the reports about one request or one object.
type inbox struct {
	tap   *tap
	about string
}

func (t *tap) openInbox(about string) inbox {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reports[about] = nil
	return inbox{t, about}
}

func (in inbox) close() {
	in.tap.mu.Lock()
	defer in.tap.mu.Unlock()
	delete(in.tap.reports, in.about)
}

// find returns the first report so far that has such an entry.
func (in inbox) find(wanted func(entry) bool) []entry {
	in.tap.mu.Lock()
	defer in.tap.mu.Unlock()
	for _, report := range in.tap.reports[in.about] {
		if slices.ContainsFunc(report, wanted) {
			return report
		}
	}
	return nil
}

// await is find, for a report that is known to be on its way.
func (in inbox) await(ctx context.Context, wanted func(entry) bool) (report []entry, err error) {
	err = world.Await(ctx, "Kyverno's report", func() (bool, error) {
		report = in.find(wanted)
		return report != nil, nil
	})
	return report, err
}

// replay makes a call again, to a webhook that has no side effect but its reports. The inbox must be closed.
func (t *tap) replay(ctx context.Context, path string, request *admissionv1.AdmissionRequest) (call, inbox, error) {
	again := *request
	again.UID, again.DryRun = types.UID(strings.ToLower(rand.Text())), new(false)
	in := t.openInbox(string(again.UID))
	response, err := t.ask(ctx, path, &again)
	return call{path, &again, response}, in, err
}

// rehearse makes a call again, as a dry run.
func (t *tap) rehearse(ctx context.Context, path string, request *admissionv1.AdmissionRequest) (call, error) {
	again := *request
	again.DryRun = new(true)
	response, err := t.ask(ctx, path, &again)
	return call{path, &again, response}, err
}

// reportable reports whether Kyverno writes reports of such a request at all.
func reportable(request *admissionv1.AdmissionRequest) bool {
	var object metav1.PartialObjectMetadata
	return request.Kind.Kind != "Event" && json.Unmarshal(request.Object.Raw, &object) == nil && object.UID != ""
}
