// Package images makes the images that a suite describes, and reads what an image says of itself.
package images

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// IsStandIn reports whether the object describes an image for teeth to make.
func IsStandIn(object *source.Node) bool { return object.Is("teeth", "Image") }

// standIn has no layers.
type standIn struct {
	tag                     name.Tag
	signedBy, architectures []string
	config                  v1.Config
}

func readStandIn(object *source.Node) (standIn, error) {
	r := source.Read(object, "an Image", "apiVersion", "kind", "metadata", "spec")
	r.Require("spec", "{reference: registry.example/shop:1.4, signedBy: [release]}")
	if r.Err() != nil {
		return standIn{}, r.Err()
	}
	spec := r.Enter(object.Get("spec"), "an Image's `spec`", "reference", "signedBy", "architectures", "user", "labels")
	spec.Require("reference", "registry.example/shop:1.4")
	reference, labels := spec.Text("reference"), &source.Node{Fields: spec.Map("labels")}
	i := standIn{signedBy: spec.Texts("signedBy"), architectures: spec.Texts("architectures"), config: v1.Config{User: spec.Text("user"), Labels: labels.Strings()}}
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
	i.config.Labels["reference"] = i.tag.Name() // so that no two share a digest, and with it their signatures
	return i, nil
}

// Signers names the keys that the stand-ins among the objects are signed with, and finds the faults in those.
func Signers(objects []*source.Node) (names []string, _ error) {
	for _, object := range objects {
		if IsStandIn(object) {
			i, err := readStandIn(object)
			if err != nil {
				return nil, err
			}
			names = append(names, i.signedBy...)
		}
	}
	return names, nil
}

// StandIns is a registry in memory for each host. It is a transport that reaches nothing else.
type StandIns map[string]http.Handler

// Stock makes the stand-ins among the objects, with their signatures where cosign looks for them.
func Stock(objects []*source.Node, keys Keys) (StandIns, error) {
	hosts := StandIns{}
	for _, object := range objects {
		if !IsStandIn(object) {
			continue
		}
		i, err := readStandIn(object)
		if err != nil {
			return nil, err
		}
		if err := hosts.push(i, keys); err != nil {
			return nil, fmt.Errorf("serving %s: %w", object.Ref(), err)
		}
	}
	return hosts, nil
}

func (s StandIns) push(i standIn, keys Keys) error {
	if host := i.tag.RegistryStr(); s[host] == nil {
		s[host] = registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(true))
	}
	content, err := i.content()
	if err != nil {
		return err
	}
	if err := remote.Push(i.tag, content, remote.WithTransport(s)); err != nil || len(i.signedBy) == 0 {
		return err
	}
	digest, err := content.Digest()
	if err != nil {
		return err
	}
	signatures, err := keys.sign(i.tag.Context(), digest, i.signedBy)
	if err != nil {
		return err
	}
	return remote.Write(signatureTag(i.tag.Context(), digest), signatures, remote.WithTransport(s))
}

type pushable interface {
	remote.Taggable
	Digest() (v1.Hash, error)
}

// content is an index if the stand-in names its architectures.
func (i standIn) content() (pushable, error) {
	image := func(architecture string) (v1.Image, error) {
		return mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"}, Config: i.config})
	}
	if len(i.architectures) == 0 {
		return image("amd64")
	}
	var index v1.ImageIndex = empty.Index
	for _, architecture := range i.architectures {
		one, err := image(architecture)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: one, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
	}
	return index, nil
}

// RoundTrip implements http.RoundTripper.
func (s StandIns) RoundTrip(request *http.Request) (*http.Response, error) {
	host := s[request.URL.Host]
	if host == nil {
		return nil, fmt.Errorf("no Image of the suite is at %s", request.URL.Host)
	}
	served, recorder := request.Clone(request.Context()), httptest.NewRecorder()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	host.ServeHTTP(recorder, served)
	response := recorder.Result()
	response.Request = request
	return response, served.Body.Close()
}
