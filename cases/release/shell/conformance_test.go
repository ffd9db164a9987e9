//go:build conformance

package shell

import (
	"errors"
	"os/exec"
	"testing"
)

func TestConformanceOfScriptsWithBash(t *testing.T) {
	for _, program := range []string{"bash", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatal(err)
		}
	}
	for script, fails := range scripts {
		command := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-e", "-c", script)
		command.Dir = t.TempDir()
		if output, err := command.CombinedOutput(); errors.As(err, new(*exec.ExitError)) != fails {
			t.Errorf("%s\nwant failure %t, and bash gives %v: %s", script, fails, err, output)
		}
	}
}
