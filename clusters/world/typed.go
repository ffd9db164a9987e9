package world

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/proof-of-teeth/teeth/internal/source"
)

// Typed is an object of one of the API's Go types, without its status.
func Typed(object runtime.Object) *source.Node {
	text, _ := json.Marshal(object) // API types always marshal
	n, _ := source.FromJSON(text)
	return n.Without(source.Keys("status"))
}
