package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proof-of-teeth/teeth/clusters/components"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"teeth": main})
}

// cache returns the user's cache, with the default control plane in it.
func cache(t *testing.T) string {
	t.Helper()
	t.Setenv("TEETH_COMPONENTS", "build")
	store, err := components.NewStore("", func(string) {})
	if err == nil {
		store.Assets = ""
		_, err = store.Get(t.Context(), components.Kubernetes(components.DefaultKubernetes))
	}
	if err != nil {
		t.Fatal(err)
	}
	return store.Cache
}

func TestCommandLine(t *testing.T) {
	dir := cache(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TEETH_CACHE", dir)
			env.Setenv("TEETH_COMPONENTS", "build")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "keys": keys},
	})
}

// exits runs a program and demands the exit code: exits 2 teeth run.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(exitCode(ts.Exec(args[1], args[2:]...))); got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

func exitCode(err error) int {
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// keys writes a new private key to each file.
func keys(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		_, key, err := ed25519.GenerateKey(nil)
		ts.Check(err)
		encoded, err := x509.MarshalPKCS8PrivateKey(key)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(file), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600))
	}
}
