// Package network judges connect and reach cases by real packets.
package network

import (
	"fmt"
	"slices"

	"github.com/proof-of-teeth/teeth/cases"
	"github.com/proof-of-teeth/teeth/cases/mutants"
	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Kind is the network case.
var Kind = cases.Kind{
	Name:     "network",
	Verbs:    []string{"connect", "reach"},
	Verdicts: []proof.Verdict{proof.Connected, proof.Blocked},
	Owns:     func(object *source.Node) bool { return isPolicy(object) || isCIDRGroup(object) },
	Start:    start,
	New:      func(s *cases.Suite) cases.Judge { return &judge{suite: s} },
}

type judge struct {
	suite *cases.Suite
	// atlas is nil until there is a case.
	atlas *atlas
	cases []*networkCase
}

// networkCase is one connection, or a table of them.
type networkCase struct {
	proof.Case
	routes []route
	table  bool
}

func (j *judge) Add(common proof.Case, verb string, r source.Reader) {
	if j.atlas == nil {
		var err error
		if j.atlas, err = newAtlas(slices.Concat(j.suite.Policies, j.suite.Setup)); err != nil {
			r.Fail(err)
			return
		}
	}
	c := &networkCase{Case: common, table: verb == "reach"}
	if c.table {
		c.routes = j.atlas.readTable(r.Enter(r.Node.Get(verb), "`reach`", "from", "to", "except"), common.Expect)
	} else {
		c.routes = j.atlas.readConnect(r.Enter(r.Node.Get(verb), "`connect`", "from", "to", "port", "protocol", "query", "address", "request"), common.Expect)
	}
	j.cases = append(j.cases, c)
}

func (j *judge) Plan() ([]cases.Stage, error) {
	if len(j.cases) == 0 {
		return nil, nil
	}
	return []cases.Stage{j}, nil
}

func (j *judge) Cases() []string {
	var names []string
	for _, c := range j.cases {
		names = append(names, c.Name)
	}
	return names
}

func (j *judge) Programs() []string {
	if len(j.cases) == 0 {
		return nil
	}
	return []string{string(packets.Cilium)}
}

// Check refuses a change to the pods, which the cases were resolved against.
func (j *judge) Check(s mutants.Sabotage) error {
	for _, object := range slices.Concat(j.suite.Policies, s.Policies) {
		same := slices.ContainsFunc(j.suite.Policies, object.Equal) && slices.ContainsFunc(s.Policies, object.Equal)
		if len(j.cases) > 0 && !same && (podTemplate(object) != nil || object.Is("", "Service")) {
			return object.Errorf("move it to `setup`, and weaken a policy instead", "sabotage %q changes %s, which network cases take as given", s.Name, object.Ref())
		}
	}
	return nil
}

func (j *judge) NotObserved() []string {
	if len(j.cases) == 0 {
		return nil
	}
	gaps := []string{"probe pods stand for the workloads, one for each and over IPv4; outside addresses and names are stand-ins"}
	for _, policy := range j.suite.Policies {
		for _, d := range directions {
			if types := policy.Get("spec", "policyTypes"); isKubernetes(policy) && len(types.Elements()) > 0 &&
				len(policy.Get("spec", d.key).Elements()) > 0 && !slices.Contains(types.Texts(), d.policyType) {
				gaps = append(gaps, fmt.Sprintf("%s has %s rules but its policyTypes lack %s: other plugins ignore those rules, whatever Cilium does",
					policy.Ref(), d.key, d.policyType))
			}
		}
	}
	return gaps
}
