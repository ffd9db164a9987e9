package source

import (
	"encoding/base64"
	"slices"
)

// lastApplied is where kubectl keeps a copy of the whole object.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// IsSecret reports whether n is a Kubernetes Secret.
func (n *Node) IsSecret() bool { return n.Get("kind").Text() == "Secret" }

// IsSecretPath reports whether the value at path in a Secret may hold its data.
func IsSecretPath(path Path) bool {
	return len(path) > 0 && (path[0].key == "data" || path[0].key == "stringData") ||
		slices.Equal(path, Keys("metadata", "annotations", lastApplied))
}

// Conceal keeps the scalars of n out of the redacted text of their file and out of diffs.
func (n *Node) Conceal() {
	n.Walk(func(_ Path, part *Node) {
		if part.Shape == Scalar && part.file != nil && part.span.start > 0 {
			part.file.secrets = append(part.file.secrets, part.span)
		}
	})
}

func concealSecrets(root *Node) {
	root.Walk(func(_ Path, n *Node) {
		if n.Shape != Map {
			return
		}
		n.eachSecret(func(_ Path, secret *Node) { secret.Conceal() })
		for _, generator := range n.Get("secretGenerator").Elements() {
			generator.Get("literals").Conceal()
		}
	})
}

func (n *Node) eachSecret(visit func(Path, *Node)) {
	if !n.IsSecret() {
		return
	}
	n.Walk(func(at Path, part *Node) {
		if part.Shape == Scalar && IsSecretPath(at) {
			visit(at, part)
		}
	})
}

// Redacted is n, without its data if it is a Secret.
func (n *Node) Redacted() *Node {
	redacted := n
	n.eachSecret(func(at Path, _ *Node) {
		redacted, _ = redacted.Set(at, FromValue(Redaction)) // cannot fail: the path was just walked
	})
	return redacted
}

// Secrets returns the data of n if it is a Secret, both as written and decoded.
func (n *Node) Secrets() []string {
	var secrets []string
	n.eachSecret(func(at Path, secret *Node) {
		secrets = append(secrets, secret.text)
		if at[0].key == "stringData" {
			secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(secret.text)))
		} else if decoded, err := base64.StdEncoding.DecodeString(secret.text); err == nil {
			secrets = append(secrets, string(decoded))
		}
	})
	return secrets
}

// ConcealEdits conceals the values that the edits would put into a Secret's data.
func ConcealEdits(edits []Edit) {
	for _, e := range edits {
		if IsSecretPath(e.Path) {
			e.Value.Conceal()
		}
	}
}
