package suites

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/proof-of-teeth/teeth/internal/proof"
	"github.com/proof-of-teeth/teeth/reports"
	"github.com/proof-of-teeth/teeth/reports/compare"
)

// TestMain seeds the property tests. -rapid.seed tries another seed.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func TestMergedShardsAreTheWholeRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes, count := rapid.SliceOfN(rapid.IntRange(0, 150), 1, 6).Draw(t, "sizes"), rapid.IntRange(1, 12).Draw(t, "count")
		whole := &reports.Evidence{Mutants: reports.AllMutants, MinScore: new(90.0)}
		for i, size := range sizes {
			s := reports.Suite{Name: fmt.Sprint("suite-", i), Rules: []reports.Rule{{ID: "R"}}, Cases: []reports.Case{{Name: "c", Status: proof.Passed, Proves: []string{"R"}}}}
			survivors := rapid.IntRange(0, size).Draw(t, "survivors")
			for j := range size {
				if s.Mutants = append(s.Mutants, reports.Mutant{ID: fmt.Sprint(j), Level: proof.Fine, Status: proof.Survived}); j >= survivors {
					s.Mutants[j].Status, s.Mutants[j].CaughtBy = proof.Caught, []string{"c"}
				}
			}
			whole.Suites = append(whole.Suites, s)
		}
		var shards []compare.Named
		for index := 1; index <= count; index++ {
			shard := *whole
			shard.Suites, shard.Shard = nil, &reports.Shard{Index: index, Count: count, Suites: len(sizes)}
			for i, slice := range share(sizes, index, count) {
				if s := whole.Suites[i]; slice != nil {
					if s.Rules, s.Mutants = slices.Clone(s.Rules), s.Mutants[slice.From:slice.To]; len(s.Mutants) < slice.Of {
						s.Slice = slice
					}
					shard.Suites = append(shard.Suites, s)
				}
			}
			shard.Conclude()
			shards = append(shards, compare.Named{Name: fmt.Sprint(index), Evidence: &shard})
		}
		whole.Conclude()
		shards = rapid.Permutation(shards).Draw(t, "order")
		merged, err := compare.Merge(shards)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := whole.Text()
		if got, _ := merged.Text(); string(got) != string(want) {
			t.Fatal(cmp.Diff(string(want), string(got)))
		}
		if _, err := compare.Merge(append(shards[1:], shards[count-1])); err == nil && count > 1 {
			t.Fatal("one shard was taken in the place of another")
		}
	})
}

func condition(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		leaves := []string{"object.data.a == 'x'", "size(object.data) < 3", "has(object.data.b)", "object.data.a in ['x', 'y']", "object.data.a.matches('^[a-z]{2}$')"}
		if depth == 0 || rapid.Bool().Draw(t, "leaf") {
			return rapid.SampledFrom(leaves).Draw(t, "test")
		}
		form := rapid.SampledFrom([]string{"%s && %s", "(%s || %s)", "!(%s && %s)", "object.data.all(k, %s || %s)"}).Draw(t, "form")
		return fmt.Sprintf(form, condition(depth-1).Draw(t, "left"), condition(depth-1).Draw(t, "right"))
	})
}

func TestEachMutantIsOneEditWithANameOfItsOwn(t *testing.T) {
	dir, policy := folderWith(t, map[string]string{suiteFile: whole}), fixture(t, "no-red.yaml")
	rapid.Check(t, func(t *rapid.T) {
		expression := condition(3).Draw(t, "expression")
		mutants := func(text string) []reports.Mutant {
			if err := os.WriteFile(dir+"/policy.yaml", []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			plan, err := Load(Options{Targets: []string{dir}, Mutants: reports.AllMutants})
			if err != nil {
				t.Fatal(err)
			}
			return plan.Outlines()[0].Mutants
		}
		text := strings.Replace(policy, "  validations:\n", fmt.Sprintf("  validations:\n    - expression: %q\n", expression), 1)
		plain, moved := mutants(text), mutants("# A licence.\n\n"+text)
		seen := map[string]bool{}
		for i, m := range plain {
			if m.Diff == "" || seen[m.ID] || seen[m.Diff] || moved[i].ID != m.ID || moved[i].Line != m.Line+2 {
				t.Fatalf("%s, at line %d:\n%s", m.ID, m.Line, m.Diff)
			}
			seen[m.ID], seen[m.Diff] = true, true
		}
		if !slices.ContainsFunc(plain, func(m reports.Mutant) bool { return m.Path == "spec.validations[1]" }) {
			t.Fatal("the expression was not added")
		}
	})
}
