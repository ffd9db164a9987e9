package matchers_test

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/suites/matchers"
)

func ExampleBeDeniedBy() {
	evidence, _ := reports.Read("../../reports/testdata")
	fmt.Println(matchers.BeDeniedBy("colours").Match(evidence.Suites[1].Cases[0]))
	fmt.Println(matchers.BeDeniedBy("shapes").Match(evidence.Suites[1].Cases[0]))
	// Output:
	// true <nil>
	// false <nil>
}

func TestOnlyADecisionIsADenial(t *testing.T) {
	g := NewWithT(t)
	refusal := func(message string) error { return &apierrors.StatusError{ErrStatus: metav1.Status{Message: message}} }
	const native = `configmaps "c" is forbidden: ValidatingAdmissionPolicy 'colours' with binding 'all' denied request: `
	g.Expect([]error{
		refusal(native + "not red"),
		refusal(`admission webhook "validation.gatekeeper.sh" denied the request: [colours] not red`),
		refusal("admission webhook \"validate.kyverno.svc-fail\" denied the request: \n\nresource was blocked\n\ncolours:\n  red: not red\n"),
	}).To(HaveEach(matchers.BeDeniedBy("colours")))
	g.Expect([]error{
		nil, errors.New(native + "not red"), refusal(native + "expression 'object.x' resulted in error: no such key: x"),
		refusal(`admission webhook "validation.gatekeeper.sh" denied the request: [shapes] colours`),
	}).NotTo(ContainElement(matchers.BeDeniedBy("colours")))
}
