package images

import (
	"context"
	"errors"
	"maps"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Facts is what an image says of itself.
type Facts struct {
	Reference string `json:"reference"`
	// Platforms has one entry for a plain image, and one for each Linux image of an index.
	Platforms []Platform `json:"platforms"`
	// SignedBy names the trusted keys that it is signed with.
	SignedBy []string `json:"signedBy"`
}

// Platform is the image for one architecture.
type Platform struct {
	Architecture string            `json:"architecture"`
	User         string            `json:"user"`
	Labels       map[string]string `json:"labels"`
}

// Source is where images are read from.
type Source struct {
	// StandIns is nil for real registries, which are asked with Docker's credentials.
	StandIns StandIns
	Trusted  Trusted
}

// Inspect reads an image's manifests, configurations and signatures, and none of its layers.
func (s Source) Inspect(ctx context.Context, reference string) (Facts, error) {
	facts := Facts{Reference: reference, Platforms: []Platform{}}
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return facts, err
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	if s.StandIns != nil {
		options[1] = remote.WithTransport(s.StandIns)
	}
	top, err := remote.Get(parsed, options...)
	if err != nil {
		return facts, err
	}
	all, err := variants(top)
	if err != nil {
		return facts, err
	}
	for _, image := range all {
		file, err := image.ConfigFile()
		if err != nil {
			return facts, err
		}
		if platform := (Platform{file.Architecture, file.Config.User, map[string]string{}}); file.OS == "linux" { // an attestation has no system
			maps.Copy(platform.Labels, file.Config.Labels)
			facts.Platforms = append(facts.Platforms, platform)
		}
	}
	if len(facts.Platforms) == 0 {
		return facts, errors.New("it has no image for Linux")
	}
	signers, err := s.Trusted.signers(parsed.Context(), top.Digest, options)
	facts.SignedBy = append([]string{}, signers...)
	return facts, err
}

func variants(top *remote.Descriptor) (all []v1.Image, _ error) {
	if !top.MediaType.IsIndex() {
		image, err := top.Image()
		return []v1.Image{image}, err
	}
	index, err := top.ImageIndex()
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, entry := range manifest.Manifests {
		if entry.MediaType.IsImage() {
			image, err := index.Image(entry.Digest)
			if err != nil {
				return nil, err
			}
			all = append(all, image)
		}
	}
	return all, nil
}
