package clusters

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/proof-of-teeth/teeth/clusters/components"
	"github.com/proof-of-teeth/teeth/clusters/envtest"
	"github.com/proof-of-teeth/teeth/clusters/kind"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/clusters/sandbox"
)

// State says whether something that a cluster needs is at hand.
type State string

// The states of a need.
const (
	Present State = "present"
	Missing State = "missing"
)

// Check is one need of a cluster. For a missing one, Detail says how to get it.
type Check struct {
	State           State
	Subject, Detail string
}

// Examine looks at what the clusters need. It installs and starts nothing.
func Examine(ctx context.Context, store components.Store) []Check {
	checks := []Check{{Missing, "go", "needed to build components; install it from https://go.dev/dl"}}
	if path, err := exec.LookPath("go"); err == nil {
		checks[0] = Check{Present, "go", path}
	}
	if store.Assets != "" {
		checks = append(checks, examineAssets(ctx, store))
		store.Assets = ""
	}
	for _, c := range components.All() {
		found, err := store.Find(c)
		if err == nil {
			checks = append(checks, Check{Present, c.String(), fmt.Sprintf("%s, in %s", found.Origin, found.Dir)})
			continue
		}
		detail := fmt.Sprintf("%s on first use, or now with `teeth doctor --install %s`", store.Source(c), c.Key)
		if damaged := errors.Unwrap(err) != nil; damaged || !errors.Is(err, components.ErrMissing) {
			detail = fmt.Sprintf("%v; %s", err, detail)
		}
		checks = append(checks, Check{Missing, c.String(), detail})
	}
	return append(checks, examineCluster(Sandbox, sandbox.Lacks(packets.Cilium), "Linux, root, clang and the network tools"), examineCluster(Kind, kind.Lacks(), "Docker"))
}

func examineCluster(name Name, lack, needs string) Check {
	if lack != "" {
		return Check{Missing, string(name), lack}
	}
	return Check{Present, string(name), needs}
}

func examineAssets(ctx context.Context, store components.Store) Check {
	found, err := store.Find(components.Kubernetes(components.DefaultKubernetes))
	if err != nil {
		return Check{Missing, "kubernetes (yours)", err.Error()}
	}
	version, err := envtest.Version(ctx, found)
	if err != nil {
		return Check{Missing, "kubernetes (yours)", err.Error()}
	}
	return Check{Present, "kubernetes v" + version.String(), fmt.Sprintf("named by you, in %s; it is used in place of those below", found.Dir)}
}
