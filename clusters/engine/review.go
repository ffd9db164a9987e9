package engine

import (
	"context"

	"github.com/proof-of-teeth/teeth/clusters/world"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// SwitchKey is the user's extra attribute that lists the switches of a request.
const SwitchKey = "teeth-trace"

// Request is one request of a case.
type Request struct {
	// Operation is CREATE, UPDATE, DELETE or GET. It is empty for an audit.
	Operation   string
	Resource    world.Resource
	Subresource string
	// Object is the case's own, and Body what is sent for it, if anything is.
	Object, Body *source.Node
	// Namespace is the one that the object is in, and nil for a cluster-scoped object.
	Namespace *source.Node
	User      string
	Groups    []string
	// Rule is the one that the case names, if it names one.
	Rule string
	// Send makes the dry run. It returns an error only if the server gave no answer.
	Send func(ctx context.Context, switches ...string) (Answer, error)
}

// Answer is what the API server said.
type Answer struct {
	Code int
	// Admitted means that the request got past admission.
	Admitted bool
	Message  string
	Warnings []string
}

// Report is what an engine made of one request or one existing object.
type Report struct {
	// Reached means that the engine's validating rules had their chance: it was
	// asked, or the request got past admission without its being asked.
	Reached bool
	// Results leaves out the rules that did not match.
	Results []Result
	// Untold lists the policies of which a rule may have matched and passed without a result.
	Untold []*source.Node
	// Doubt, if it is not empty, is why the case can have no verdict.
	Doubt string
}

// Result is what one rule did. A rule with several violations has a result for each.
type Result struct {
	Effect proof.Effect
	// Policy is one of the nodes that were installed, and Path leads to the rule in it.
	Policy *source.Node
	Path   source.Path
	// Template, if it is not nil, holds the code that the policy runs. The result is its too.
	Template *source.Node
	// Rule is the rule's name, if it has one. Binding is a second name that `by` may use.
	Rule, Binding string
	// Message must be the same in every run.
	Message string
}
