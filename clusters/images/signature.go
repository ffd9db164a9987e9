package images

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Signatures are cosign's: an image beside the signed one, with a layer for each.
const (
	signatureType       = "application/vnd.dev.cosign.simplesigning.v1+json"
	signatureAnnotation = "dev.cosignproject.cosign/signature"
)

func signatureTag(repository name.Repository, digest v1.Hash) name.Tag {
	return repository.Tag(digest.Algorithm + "-" + digest.Hex + ".sig")
}

// Keys makes a key for each name when it is first needed.
type Keys map[string]*ecdsa.PrivateKey

func (k Keys) key(name string) (_ *ecdsa.PrivateKey, err error) {
	if k[name] == nil {
		k[name], err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	return k[name], err
}

// PEM is the public half of a key.
func (k Keys) PEM(name string) (string, error) {
	key, err := k.key(name)
	if err != nil {
		return "", err
	}
	encoded, err := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: encoded})), err
}

// Trusted is the public halves of the keys that have been made.
func (k Keys) Trusted() Trusted {
	trusted := Trusted{}
	for name, key := range k {
		trusted[name] = &key.PublicKey
	}
	return trusted
}

func (k Keys) sign(repository name.Repository, digest v1.Hash, signers []string) (v1.Image, error) {
	payload := fmt.Appendf(nil, `{"critical":{"identity":{"docker-reference":%q},"image":{"docker-manifest-digest":%q},`+
		`"type":"cosign container image signature"},"optional":null}`, repository.Name(), digest)
	sum := sha256.Sum256(payload)
	var layers []mutate.Addendum
	for _, signer := range signers {
		key, err := k.key(signer)
		if err != nil {
			return nil, err
		}
		signature, err := ecdsa.SignASN1(rand.Reader, key, sum[:])
		if err != nil {
			return nil, err
		}
		layers = append(layers, mutate.Addendum{
			Layer: static.NewLayer(payload, signatureType), Annotations: map[string]string{signatureAnnotation: base64.StdEncoding.EncodeToString(signature)},
		})
	}
	return mutate.Append(empty.Image, layers...)
}

// Trusted holds public keys by name.
type Trusted map[string]*ecdsa.PublicKey

// Add reads a key as `cosign generate-key-pair` writes it.
func (t Trusted) Add(name string, text []byte) error {
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		if key, ok := parsed.(*ecdsa.PublicKey); ok {
			t[name] = key
			return nil
		}
	}
	return errors.New("this is no public ECDSA key in PEM")
}

// signers names the keys under which a signature of the digest verifies.
func (t Trusted) signers(repository name.Repository, digest v1.Hash, options []remote.Option) (names []string, _ error) {
	signatures, err := remote.Image(signatureTag(repository, digest), options...)
	if refusal := new(transport.Error); errors.As(err, &refusal) && refusal.StatusCode == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	manifest, err := signatures.Manifest()
	if err != nil {
		return nil, err
	}
	for _, layer := range manifest.Layers {
		payload, err := readPayload(signatures, layer.Digest)
		if err != nil {
			return nil, err
		}
		claim, _ := source.FromJSON(payload) // what cannot be read claims nothing
		signature, _ := base64.StdEncoding.DecodeString(layer.Annotations[signatureAnnotation])
		sum := sha256.Sum256(payload)
		for name, key := range t {
			if claim.Get("critical", "image", "docker-manifest-digest").Text() == digest.String() && ecdsa.VerifyASN1(key, sum[:], signature) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func readPayload(signatures v1.Image, digest v1.Hash) ([]byte, error) {
	layer, err := signatures.LayerByDigest(digest)
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	payload, err := io.ReadAll(io.LimitReader(content, 1<<20))
	return payload, errors.Join(err, content.Close())
}
