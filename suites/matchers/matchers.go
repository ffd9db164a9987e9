// Package matchers has Gomega matchers for verdicts.
package matchers

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
)

// BeDeniedBy matches a client's error, or a reports.Case, if that policy decided to refuse the
// request. A policy that could not be evaluated, and an invalid object, are no denial.
//
// In an error, the API server names only one of the validating policies that refuse. A case lists them all.
func BeDeniedBy(policy string) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(actual any) (bool, error) {
		switch actual := actual.(type) {
		case nil:
			return false, nil
		case error:
			return slices.Contains(deniers(actual), policy), nil
		case reports.Case:
			return slices.ContainsFunc(actual.Exchanges, func(e proof.Exchange) bool {
				return e.Answer.Verdict == proof.Denied && slices.ContainsFunc(e.Answer.Findings, func(f proof.Finding) bool {
					return f.Effect == proof.Denies && (f.Policy == policy || f.Binding == policy)
				})
			}), nil
		}
		return false, fmt.Errorf("BeDeniedBy takes an error or a reports.Case, not %T", actual)
	}).WithTemplate("Expected\n{{.FormattedActual}}\n{{.To}} be denied by {{.Data}}", policy)
}

var (
	native  = regexp.MustCompile(`(?s)ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)' denied request: (.*)`)
	webhook = regexp.MustCompile(`(?s)^admission webhook "([^"]+)" denied the request: (.*)`)
	// engines name each policy at the start of a line or a clause: Gatekeeper, Kyverno's CEL kinds, and its others.
	engines = regexp.MustCompile(`(?m)^\[([^\]]+)\] |(?:^|; )Policy (\S+) failed: |^(\S+):$`)
	failure = regexp.MustCompile(`resulted in error|^failed to configure|^compilation (error|failed)|unable to match constraints|variable substitution failed|failed to (load|evaluate)`)
)

func deniers(err error) (names []string) {
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) {
		return nil
	}
	if m := native.FindStringSubmatch(refusal.Status().Message); m != nil && !failure.MatchString(m[3]) {
		return m[1:3]
	}
	m := webhook.FindStringSubmatch(refusal.Status().Message)
	if m == nil || failure.MatchString(m[2]) {
		return nil
	}
	for _, named := range engines.FindAllStringSubmatch(m[2], -1) {
		names = append(names, named[1]+named[2]+named[3])
	}
	return append(names, m[1])
}
