package live

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Site is a cluster, and which of its namespaces stand for those of one suite.
type Site struct {
	*Cluster
	// exact holds the namespaces that were named for the suite's own, and spare those that stand for its main one.
	exact map[string][]string
	main  string
	spare []string
}

// Site reads the entries of --namespace, each NAME or SUITES=CLUSTERS. A name that none of the
// run's suites uses stands for the namespace that this suite's cases use most.
func (c *Cluster) Site(entries, own, used []string) Site {
	s := Site{Cluster: c, exact: map[string][]string{}}
	counts := map[string]int{}
	for _, name := range own {
		if counts[name]++; counts[name] > counts[s.main] {
			s.main = name
		}
	}
	for _, entry := range entries {
		if from, to, mapped := strings.Cut(entry, "="); mapped {
			s.exact[from] = append(s.exact[from], to)
		} else if slices.Contains(used, entry) {
			s.exact[entry] = append(s.exact[entry], entry)
		} else {
			s.spare = append(s.spare, entry)
		}
	}
	return s
}

// For returns the cluster's namespaces in which to judge what the suite puts in one of its own.
func (s Site) For(namespace string) []string {
	all := slices.Clone(s.exact[namespace])
	if namespace == s.main {
		all = append(all, s.spare...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// One is the cluster's namespace that was named for one of the suite's own, or is empty. Pods can be in only one.
func (s Site) One(namespace string) string { return append(slices.Clip(s.exact[namespace]), "")[0] }

// Named lists the cluster's namespaces that were named.
func (s Site) Named() []string {
	all := slices.Concat(append(slices.Collect(maps.Values(s.exact)), s.spare)...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Unnamed says why a case in one of the suite's namespaces is not judged.
func Unnamed(namespace string) string {
	return fmt.Sprintf("no namespace of the cluster stands for %q; give --namespace %[1]s, or --namespace %[1]s=YOURS", namespace)
}
