package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/proof-of-teeth/teeth/clusters/components"
)

// offlineFiles is the least that `kyverno test` can be asked: one policy of one rule, and one object.
var offlineFiles = map[string]string{
	"kyverno-test.yaml": `{apiVersion: cli.kyverno.io/v1alpha1, kind: Test, metadata: {name: replicas}, policies: [policy.yaml], resources: [object.yaml],
 results: [{policy: replicas, isValidatingAdmissionPolicy: true, kind: Deployment, resources: [web], result: fail}]}`,
	"policy.yaml": `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  validations: [{expression: object.spec.replicas >= 2}]`,
	"object.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}}`,
}

// offline is what mutation testing costs with one `kyverno test` process for each mutant.
func offline(ctx context.Context, dir string) error {
	for name, text := range offlineFiles {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	tester, err := get(ctx, components.KyvernoCLI())
	if err != nil {
		return err
	}
	const processes = 10
	started := time.Now()
	for range processes {
		if said, err := exec.CommandContext(ctx, tester.Path(components.KyvernoTester), "test", dir).CombinedOutput(); err != nil {
			return fmt.Errorf("kyverno test: %w\n%s", err, said)
		}
	}
	figure("one `kyverno test` process for each", "%.2f mutants/s", processes/time.Since(started).Seconds())
	return nil
}
