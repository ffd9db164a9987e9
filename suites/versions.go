package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

func (p *Plan) setting() setting {
	return setting{p.options.Values, p.options.Kubernetes[len(p.options.Kubernetes)-1]}
}

// loadEarlier reads the suites again for each further version, if the values of one depend on that.
func (p *Plan) loadEarlier() (err error) {
	p.earlier = map[string]*Plan{}
	for _, minor := range p.options.Kubernetes[:len(p.options.Kubernetes)-1] {
		if err == nil && slices.ContainsFunc(p.suites, func(s *suite) bool { return s.root.Get("valuesOn") != nil }) {
			options := p.options
			options.Kubernetes = []string{minor}
			p.earlier[minor], err = Load(options)
		}
	}
	return err
}

// on returns the suite as it is for a version.
func (p *Plan) on(minor string, s *suite) *suite {
	if other := p.earlier[minor]; other != nil {
		if i := slices.IndexFunc(other.suites, func(its *suite) bool { return its.name == s.name }); i >= 0 {
			return other.suites[i]
		}
	}
	return s
}
