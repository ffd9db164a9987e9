//go:build conformance

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestConformanceAFullDiskIsNoPass(t *testing.T) {
	// The disk is a small tmpfs in a mount namespace, which ends with the shell.
	const script = `mount -t tmpfs -o size="$1" tmpfs "$2" && { teeth run provenance --out "$3"; echo "exit $?"; grep -rls '"result": "pass"' "$3"; echo "left: $(ls -A "$TMPDIR")"; }`
	for name, c := range map[string]struct{ full, size, exit string }{
		"under the servers":       {"tmp", "1m", "4"},
		"before the first report": {"out", "4k", "2"},
		"before the last report":  {"out", "80k", "4"},
	} {
		t.Run(name, func(t *testing.T) {
			dirs := map[string]string{"tmp": t.TempDir(), "out": t.TempDir()}
			cmd := exec.Command("unshare", "--mount", "sh", "-c", script, "sh", c.size, dirs[c.full], filepath.Join(dirs["out"], "report"))
			cmd.Env = append(os.Environ(), "TMPDIR="+dirs["tmp"], "TEETH_CACHE="+cache(t))
			said, err := cmd.CombinedOutput()
			NewWithT(t).Expect(string(said), err).To(HaveSuffix("exit " + c.exit + "\nleft: \n"))
		})
	}
}
