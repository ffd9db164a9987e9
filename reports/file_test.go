package reports_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/proof-of-teeth/teeth/reports"
)

func TestStoredEvidenceOpensWhole(t *testing.T) {
	g := NewWithT(t)
	stored, err := os.ReadFile("testdata/evidence.json")
	g.Expect(err).NotTo(HaveOccurred())
	e, err := reports.Read("testdata")
	g.Expect(err).NotTo(HaveOccurred())
	e.Conclude()
	g.Expect(e.Text()).To(MatchJSON(stored))
}
