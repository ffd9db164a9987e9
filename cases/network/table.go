package network

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/clusters/packets"
	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// column is one port of one target.
type column struct {
	end
	port packets.Port
}

var opposite = map[proof.Verdict]proof.Verdict{proof.Connected: proof.Blocked, proof.Blocked: proof.Connected}

// readTable returns a route for each pair, with the verdict turned round for those under `except`.
func (a *atlas) readTable(r source.Reader, expect proof.Verdict) []route {
	sources, columns := a.readSources(r), a.readColumns(r)
	if r.Err() != nil {
		return nil
	}
	var routes []route
	for _, from := range sources {
		for _, to := range columns {
			next := a.route(from, to.end, to.port, "", expect)
			itself := to.service != nil && next.fault != "" && a.route(end{}, to.end, to.port, "", expect).fault == ""
			if crosses(from, to.end) && !itself && !slices.ContainsFunc(routes, func(other route) bool { return other.String() == next.String() }) {
				routes = append(routes, next)
			}
		}
	}
	if len(routes) == 0 {
		r.Fail(r.Node.Errorf("give the workloads in `setup` ports, or list targets under `to`", "this table has no pair to probe"))
	}
	for _, n := range r.Words("except") {
		matches, err := pattern(n)
		if r.Fail(err); err != nil {
			return nil
		}
		var pairs []string
		found := false
		for i := range routes {
			if pairs = append(pairs, routes[i].String()); matches(routes[i]) {
				routes[i].expect, found = opposite[expect], true
			}
		}
		if !found {
			r.Fail(n.Errorf(source.Choose(n.Text(), pairs), "%s is no pair of this table", n.Text()))
		}
	}
	return routes
}

// own lists the user's workloads, which are the default rows and columns.
func (a *atlas) own() (ends []end) {
	for _, w := range a.workloads {
		if !w.builtIn && !w.onHost {
			ends = append(ends, w.end())
		}
	}
	return ends
}

// among returns the workloads that a text with * in it stands for.
func (a *atlas) among(n *source.Node, text string) ([]end, error) {
	ends := slices.DeleteFunc(a.own(), func(e end) bool { return !wildcard(text).MatchString(e.label) })
	if len(ends) == 0 {
		return nil, n.Errorf("write it like NAMESPACE/*", "%s matches no workload", text)
	}
	return ends, nil
}

func (a *atlas) readSources(r source.Reader) (sources []end) {
	if !r.Has("from") {
		return a.own()
	}
	for _, n := range r.Words("from") {
		ends, err := a.among(n, n.Text())
		if !strings.Contains(n.Text(), "*") {
			ends = make([]end, 1)
			ends[0], err = a.source(n)
		}
		r.Fail(err)
		sources = append(sources, ends...)
	}
	return sources
}

func (a *atlas) readColumns(r source.Reader) (columns []column) {
	entries := r.Words("to")
	if !r.Has("to") {
		entries = []*source.Node{source.FromValue("*")}
	}
	for _, n := range entries {
		text, port, transport := splitTarget(n.Text())
		several := strings.Contains(text, "*")
		ends, err := a.among(n, text)
		if !several {
			ends = make([]end, 1)
			ends[0], err = a.end(n, text, nil)
		}
		if err != nil && r.Has("to") {
			r.Fail(err)
			return nil
		}
		for _, e := range ends {
			if several && port == "" && len(e.ports) == 0 {
				continue
			}
			ports, err := e.choosePorts(n, port, transport)
			r.Fail(err)
			for _, p := range ports {
				columns = append(columns, column{e, p})
			}
		}
	}
	return columns
}

// splitTarget reads TARGET[:PORT[/PROTOCOL]].
func splitTarget(text string) (target, port string, transport proof.Protocol) {
	target, port, _ = strings.Cut(strings.TrimSpace(text), ":")
	for _, known := range []proof.Protocol{proof.TCP, proof.UDP} {
		if strings.HasSuffix(strings.ToUpper(port), "/"+string(known)) {
			return target, port[:len(port)-len(known)-1], known
		}
	}
	return target, port, ""
}

func wildcard(text string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^` + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(text)), `\*`, ".*") + `$`)
}

// pattern reads FROM -> TARGET[:PORT[/PROTOCOL]]. What it leaves out matches anything.
func pattern(n *source.Node) (func(route) bool, error) {
	left, right, ok := strings.Cut(n.Text(), "->")
	if !ok {
		return nil, n.Errorf("write it like shop/web -> shop/db:5432", "%q is not a pair", n.Text())
	}
	target, port, transport := splitTarget(right)
	from, to := wildcard(left), wildcard(target)
	return func(r route) bool {
		return from.MatchString(r.from.label) && (to.MatchString(r.to.label) || r.to.service != nil && to.MatchString(r.to.service.Key())) &&
			slices.Contains([]string{"", strconv.Itoa(r.port.Number), r.port.Name}, port) && (transport == "" || transport == r.port.Protocol)
	}, nil
}
