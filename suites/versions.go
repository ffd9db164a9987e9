package suites

import (
	"context"
	"errors"
	"fmt"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
)

// settleVersions checks the versions that were asked for against those that can be had.
func (p *Plan) settleVersions() error {
	asked := p.options.Kubernetes
	p.versionAsked = len(asked) > 0 || p.store.Assets != ""
	if len(asked) == 0 || p.store.Assets != "" {
		p.options.Kubernetes = []string{components.DefaultKubernetes}
	}
	if p.store.Assets == "" {
		var faults []error
		for _, minor := range asked {
			faults = append(faults, oneOf("--kubernetes", minor, components.KubernetesVersions...))
		}
		return errors.Join(faults...)
	}
	programs, err := p.store.Find(components.Kubernetes(components.DefaultKubernetes))
	if err != nil {
		return err
	}
	version, err := envtest.Version(context.Background(), programs)
	if err != nil {
		return err
	}
	for _, minor := range asked {
		if minor != fmt.Sprintf("%d.%d", version.Major(), version.Minor()) {
			return fmt.Errorf("--kubernetes asks for %s, but the kube-apiserver in %s is %s\n  leave out --assets and KUBEBUILDER_ASSETS, or --kubernetes",
				minor, p.store.Assets, version)
		}
	}
	return nil
}
