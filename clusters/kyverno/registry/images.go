package registry

import (
	"slices"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/images"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// KeyPrefix starts a text that stands for the public half of a key which the gateway makes.
const KeyPrefix = "teeth-key:"

// Check finds the faults in the images among the objects, and in the keys that the others name.
func Check(objects []*source.Node) error {
	signers, err := images.Signers(objects)
	if err != nil {
		return err
	}
	for _, object := range objects {
		for _, at := range keyPaths(object) {
			if key := keyAt(object, at); !slices.Contains(signers, key) {
				return object.At(at).Errorf("add an Image to `setup` with `signedBy: ["+key+"]`", "no Image is signed with the key %q", key)
			}
		}
	}
	return nil
}

func keyPaths(object *source.Node) (paths []source.Path) {
	object.Walk(func(at source.Path, n *source.Node) {
		if strings.HasPrefix(n.Text(), KeyPrefix) {
			paths = append(paths, at)
		}
	})
	return paths
}

func keyAt(object *source.Node, at source.Path) string {
	return strings.TrimSpace(strings.TrimPrefix(object.At(at).Text(), KeyPrefix))
}

// Stock makes the gateway serve exactly the images among the objects. It returns the objects with the public keys filled in.
func (g *Gateway) Stock(objects []*source.Node) ([]*source.Node, error) {
	hosts, err := images.Stock(objects, g.keys)
	if err != nil {
		return nil, err
	}
	filled := slices.Clone(objects)
	for i, object := range objects {
		for _, at := range keyPaths(object) {
			public, err := g.keys.PEM(keyAt(object, at))
			if err == nil {
				filled[i], err = filled[i].Set(at, source.FromValue(public))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hosts = hosts
	return filled, nil
}
