package registry

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// keyPrefix starts a text that stands for the public half of a key which the gateway makes.
const keyPrefix = "teeth-key:"

// IsImage reports whether the object asks for an image in the gateway's registry.
func IsImage(object *source.Node) bool { return object.Is("teeth", "Image") }

// image has no layers. Its digest depends on its reference alone.
type image struct {
	tag      name.Tag
	signedBy []string
}

func readImage(object *source.Node) (image, error) {
	r := source.Read(object, "an Image", "apiVersion", "kind", "metadata", "spec")
	r.Require("spec", "{reference: registry.example/shop:1.4, signedBy: [release]}")
	if r.Err() != nil {
		return image{}, r.Err()
	}
	spec := r.Enter(object.Get("spec"), "an Image's `spec`", "reference", "signedBy")
	spec.Require("reference", "registry.example/shop:1.4")
	i, reference := image{signedBy: spec.Texts("signedBy")}, spec.Text("reference")
	if r.Err() != nil {
		return i, r.Err()
	}
	var err error
	if i.tag, err = name.NewTag(reference); err != nil {
		return i, spec.Key("reference").Errorf("write it as HOST/REPOSITORY:TAG", "%v", err)
	}
	host, _, _ := strings.Cut(i.tag.RegistryStr(), ":")
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return i, spec.Key("reference").Errorf("use a name such as registry.example", "teeth cannot play the registry at %s", host)
	}
	return i, nil
}

// Check finds the faults in the images among the objects, and in the keys that the others name.
func Check(objects []*source.Node) error {
	var signers []string
	for _, object := range objects {
		if IsImage(object) {
			i, err := readImage(object)
			if err != nil {
				return err
			}
			signers = append(signers, i.signedBy...)
		}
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
		if strings.HasPrefix(n.Text(), keyPrefix) {
			paths = append(paths, at)
		}
	})
	return paths
}

func keyAt(object *source.Node, at source.Path) string {
	return strings.TrimSpace(strings.TrimPrefix(object.At(at).Text(), keyPrefix))
}

// Stock makes the gateway serve exactly the images among the objects. It returns the objects with the public keys filled in.
func (g *Gateway) Stock(objects []*source.Node) ([]*source.Node, error) {
	hosts, filled := map[string]http.Handler{}, slices.Clone(objects)
	for i, object := range objects {
		if IsImage(object) {
			if err := g.push(hosts, object); err != nil {
				return nil, fmt.Errorf("serving %s: %w", object.Ref(), err)
			}
		}
		for _, at := range keyPaths(object) {
			public, err := g.publicKey(keyAt(object, at))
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

func (g *Gateway) key(name string) (_ *ecdsa.PrivateKey, err error) {
	if g.keys[name] == nil {
		g.keys[name], err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	return g.keys[name], err
}

func (g *Gateway) publicKey(name string) (string, error) {
	key, err := g.key(name)
	if err != nil {
		return "", err
	}
	encoded, err := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: encoded})), err
}

// push stores the image, and its signatures where cosign looks for them.
func (g *Gateway) push(hosts map[string]http.Handler, object *source.Node) error {
	i, err := readImage(object)
	if err != nil {
		return err
	}
	host := i.tag.RegistryStr()
	if hosts[host] == nil {
		hosts[host] = registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(true))
	}
	content, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Labels: map[string]string{"reference": i.tag.Name()}},
	})
	if err != nil {
		return err
	}
	transport := remote.WithTransport(direct{hosts[host]})
	if err := remote.Write(i.tag, content, transport); err != nil || len(i.signedBy) == 0 {
		return err
	}
	digest, err := content.Digest()
	if err != nil {
		return err
	}
	signatures, err := g.sign(i, digest)
	if err != nil {
		return err
	}
	return remote.Write(i.tag.Tag(digest.Algorithm+"-"+digest.Hex+".sig"), signatures, transport)
}

func (g *Gateway) sign(i image, digest v1.Hash) (v1.Image, error) {
	payload := fmt.Appendf(nil, `{"critical":{"identity":{"docker-reference":%q},"image":{"docker-manifest-digest":%q},`+
		`"type":"cosign container image signature"},"optional":null}`, i.tag.Context().Name(), digest)
	sum := sha256.Sum256(payload)
	var layers []mutate.Addendum
	for _, signer := range i.signedBy {
		key, err := g.key(signer)
		if err != nil {
			return nil, err
		}
		signature, err := ecdsa.SignASN1(rand.Reader, key, sum[:])
		if err != nil {
			return nil, err
		}
		layers = append(layers, mutate.Addendum{
			Layer:       static.NewLayer(payload, "application/vnd.dev.cosign.simplesigning.v1+json"),
			Annotations: map[string]string{"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(signature)},
		})
	}
	return mutate.Append(empty.Image, layers...)
}

// direct hands requests to a handler without a network.
type direct struct{ http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	served, recorder := request.Clone(request.Context()), httptest.NewRecorder()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	d.ServeHTTP(recorder, served)
	response := recorder.Result()
	response.Request = request
	return response, served.Body.Close()
}
