package network

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// end is what a case names as a source or a target.
type end struct {
	label string
	// place is empty for a Service.
	place   packets.Place
	service *packets.Service
	// ports are those that it has. A host listens wherever it is asked to.
	ports []packets.Port
	host  bool
	// name is looked up before connecting, if it is set.
	name string
}

const endCure = "write NAMESPACE/NAME or KIND/NAMESPACE/NAME for a workload or Service in `setup`, an IPv4 address, a DNS name, or `node`"

// end resolves text, which is written at n. A name resolves to address, if that is given.
func (a *atlas) end(n *source.Node, text string, address *source.Node) (end, error) {
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	_, notAddress := netip.ParseAddr(text)
	switch {
	case text == string(packets.Node):
		return a.host(text, packets.Node), nil
	case notAddress == nil:
		place, err := standIn(n, text)
		return a.host(text, place), err
	case strings.Contains(text, "/"):
		return a.object(n, text)
	case !strings.Contains(name, ".") || len(validation.IsDNS1123Subdomain(name)) > 0 || strings.Trim(name, "0123456789.") == "":
		return end{}, n.Errorf(endCure, "%q is nothing that can be probed", text)
	}
	for i, s := range a.services {
		if full := s.DNSName(); name == full || name+".cluster.local" == full || name+".svc.cluster.local" == full {
			e := serviceEnd(&a.services[i])
			e.label, e.name = text, full
			return e, nil
		}
	}
	if strings.HasSuffix(name, ".cluster.local") || strings.HasSuffix(name, ".svc") {
		return end{}, n.Errorf("add the Service to `setup`, and name it as NAME.NAMESPACE.svc", "no Service has the name %s", text)
	}
	return a.outsideName(text, name, address)
}

func (a *atlas) outsideName(text, name string, address *source.Node) (end, error) {
	place, known := a.names[name]
	if address != nil {
		given, err := standIn(address, address.Text())
		if err == nil && known && given != place {
			err = address.Errorf("give the same `address` in every case that names it, from the first", "%s has another address in an earlier case", text)
		}
		if err != nil {
			return end{}, err
		}
		place = given
	} else if !known {
		place = packets.StandIn(len(a.names) + 1)
	}
	a.names[name] = place
	e := a.host(text, place)
	e.name = name
	return e, nil
}

func standIn(n *source.Node, text string) (packets.Place, error) {
	address, err := netip.ParseAddr(text)
	switch {
	case err != nil || !address.Is4():
		return "", n.Errorf("give an IPv4 address", "the sandbox cannot stand in for %s", text)
	case !address.IsGlobalUnicast() && !address.IsLinkLocalUnicast(), packets.Reserved(address):
		return "", n.Errorf("choose another address; name a pod or a Service as NAMESPACE/NAME", "%s cannot stand for the outside world in the sandbox", text)
	}
	return packets.Place(address.String()), nil
}

func (a *atlas) host(label string, place packets.Place) end {
	if _, known := a.hosts[place]; !known {
		a.hosts[place] = nil
	}
	return end{label: label, place: place, host: true}
}

// object prefers a workload to a Service of the same name.
func (a *atlas) object(n *source.Node, text string) (end, error) {
	var known []string
	var found []*workload
	for _, w := range a.workloads {
		if known = append(known, w.label()); text == w.label() || w.ref.Named(text) {
			found = append(found, w)
		}
	}
	// NAMESPACE/NAME wins over KIND/NAME, for a namespace may be called `job`.
	if exact := slices.DeleteFunc(slices.Clone(found), func(w *workload) bool { return text != w.label() }); len(exact) > 0 {
		found = exact
	}
	switch {
	case len(found) > 1:
		return end{}, n.Errorf("write it as KIND/NAMESPACE/NAME", "%s fits both %s and %s", text, found[0].ref, found[1].ref)
	case len(found) == 1 && found[0].onHost:
		return end{}, n.Errorf("name `node` instead", "%s has hostNetwork, so no network policy applies to it", text)
	case len(found) == 1:
		return found[0].end(), nil
	}
	for i, s := range a.services {
		if known = append(known, "Service/"+s.Key()); text == s.Key() || strings.EqualFold(text, "Service/"+s.Key()) {
			return serviceEnd(&a.services[i]), nil
		}
	}
	return end{}, n.Errorf(source.Choose(text, known), "there is no workload or Service %s in `setup`", text)
}

func (w *workload) label() string { return w.ref.Namespace + "/" + w.ref.Name }

func (w *workload) end() end { return end{label: string(w.Place()), place: w.Place(), ports: w.Ports} }

func serviceEnd(s *packets.Service) end {
	e := end{label: "Service/" + s.Key(), service: s}
	for _, port := range s.Ports {
		e.ports = append(e.ports, port.Port)
	}
	return e
}

// source is end, for where packets start.
func (a *atlas) source(n *source.Node) (end, error) {
	e, err := a.end(n, n.Text(), nil)
	if err == nil && (e.service != nil || e.name != "") {
		err = n.Errorf("name a workload, an address or `node`", "packets cannot start at %s", n.Text())
	}
	return e, err
}
