package suites

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/proof-of-teeth/teeth/reports"
)

// overhead is about how many mutants could be tried in the time that a suite's cases take.
const overhead = 10

// divide keeps this shard's share of the suites, and of the mutants of large ones.
func (p *Plan) divide() error {
	first, second, _ := strings.Cut(p.options.Shard, "/")
	index, _ := strconv.Atoi(first)
	count, _ := strconv.Atoi(second)
	if index < 1 || index > count {
		return fmt.Errorf("--shard cannot be %q\n  give K/N with K from 1 to N, such as 2/3", p.options.Shard)
	}
	p.shard = &reports.Shard{Index: index, Count: count, Plan: p.digest(), Suites: len(p.suites) * len(p.options.Kubernetes)}
	sizes := make([]int, len(p.suites))
	for i, s := range p.suites {
		sizes[i] = len(s.allCandidates(p.options.Mutants))
	}
	var kept []*suite
	for i, slice := range share(sizes, index, count) {
		if slice == nil {
			continue
		}
		if kept = append(kept, p.suites[i]); slice.To-slice.From < slice.Of {
			p.suites[i].slice = slice
		}
	}
	p.suites = kept
	return nil
}

// share lays the suites end to end and cuts that into equal lengths. A cut through a small suite is
// moved to its edge. It returns what one shard has of each suite, or nil where that is nothing.
func share(sizes []int, index, count int) []*reports.Slice {
	total := overhead * len(sizes)
	for _, size := range sizes {
		total += size
	}
	from, to := total*(index-1)/count, total*index/count
	shares, start, idle := make([]*reports.Slice, len(sizes)), 0, true
	for i, size := range sizes {
		slice, middle := reports.Slice{To: size, Of: size}, start+(overhead+size)/2
		its := from <= middle && middle < to
		if large := size > 2*overhead && size > total/count/10; large {
			slice.From, slice.To = min(size, max(0, from-start-overhead)), min(size, max(0, to-start-overhead))
			its = slice.From < slice.To
		}
		if start += overhead + size; its {
			shares[i], idle = &slice, false
		}
	}
	if idle { // a run that judges nothing cannot pass, so it judges some cases again
		shares[0] = &reports.Slice{Of: sizes[0]}
	}
	return shares
}

// digest is the same for the shards of one run, on whichever machine.
func (p *Plan) digest() string {
	sum, o := sha256.New(), p.options
	encoder := json.NewEncoder(sum)
	_ = encoder.Encode([]any{Version(), o.Mutants, o.MinScore, o.AllowSkips, o.Only, o.Since, o.Values, o.Kubernetes, o.Cluster, o.CNI})
	for _, s := range p.suites {
		files := map[string]string{}
		for _, file := range slices.AppendSeq(slices.Clone(s.given), maps.Values(s.files)) {
			files[file.Name] = file.Digest
		}
		_ = encoder.Encode([]any{s.name, files, len(s.allCandidates(o.Mutants))})
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}
