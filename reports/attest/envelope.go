package attest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/secure-systems-lab/go-securesystemslib/signerverifier"

	"github.com/proof-of-teeth/teeth/internal/source"
	"github.com/proof-of-teeth/teeth/reports"
)

const payloadType = "application/vnd.in-toto+json"

// Signer puts statements into DSSE envelopes.
type Signer struct{ key dsse.SignerVerifier }

// NewSigner reads a private key. It returns nil for an empty path.
func NewSigner(file string) (*Signer, error) {
	if file == "" {
		return nil, nil
	}
	key, err := loadKey(file, true)
	return &Signer{key}, err
}

func loadKey(file string, private bool) (dsse.SignerVerifier, error) {
	fault := func(problem string) error {
		return &source.Error{File: file, Problem: problem, Cure: "give an Ed25519, ECDSA or RSA key in PEM without a password, as `openssl genpkey -algorithm ed25519` makes one"}
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fault("cannot read the key: " + errors.Unwrap(err).Error())
	}
	key, err := signerverifier.LoadKey(text)
	switch {
	case err != nil:
		return nil, fault("this is no key: " + err.Error())
	case private && key.KeyVal.Private == "":
		return nil, fault("a public key cannot sign")
	case key.KeyType == signerverifier.ED25519KeyType:
		return signerverifier.NewED25519SignerVerifierFromSSLibKey(key)
	case key.KeyType == signerverifier.ECDSAKeyType:
		return signerverifier.NewECDSASignerVerifierFromSSLibKey(key)
	}
	return signerverifier.NewRSAPSSSignerVerifierFromSSLibKey(key)
}

// WriteEnvelope writes the evidence's statement, signed.
func (s *Signer) WriteEnvelope(ctx context.Context, w io.Writer, e *reports.Evidence) error {
	var payload bytes.Buffer
	signer, err := dsse.NewEnvelopeSigner(s.key)
	if err := cmp.Or(err, WriteStatement(&payload, e)); err != nil {
		return err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload.Bytes())
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(envelope)
}

// open returns the statement in an envelope that the key has signed.
func open(ctx context.Context, text []byte, key dsse.Verifier) ([]byte, error) {
	var envelope dsse.Envelope
	verifier, err := dsse.NewEnvelopeVerifier(key)
	if err := cmp.Or(err, json.Unmarshal(text, &envelope)); err != nil {
		return nil, err
	}
	if envelope.PayloadType != payloadType {
		return nil, errors.New("it holds no in-toto statement")
	}
	_, payload, err := verifier.VerifyAndDecode(ctx, &envelope)
	return payload, err
}
