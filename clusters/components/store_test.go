package components

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// mirror serves an index and one release, and counts the downloads.
type mirror struct {
	Store
	downloads atomic.Int32
	// serve sends the archive.
	serve func(w http.ResponseWriter, archive []byte)
}

var kubernetes = Kubernetes(DefaultKubernetes)

func newMirror(t *testing.T) *mirror {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, p := range kubernetes.Programs {
		_ = files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + p.Name, Size: int64(len(p.Name)), Mode: 0o755})
		_, _ = files.Write([]byte(p.Name))
	}
	if err := errors.Join(files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	m := &mirror{serve: func(w http.ResponseWriter, archive []byte) { _, _ = w.Write(archive) }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/archive" {
			m.downloads.Add(1)
			m.serve(w, archive.Bytes())
			return
		}
		_, _ = fmt.Fprintf(w, "releases: {%s: {envtest-%[1]s-%s-%s.tar.gz: {hash: '%x', selfLink: 'http://%s/archive'}}}",
			kubernetes.Version, runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive.Bytes()), r.Host)
	}))
	t.Cleanup(server.Close)
	m.Store = Store{Cache: t.TempDir(), Index: server.URL, Progress: func(string) {}}
	return m
}

func TestConcurrentRunsDownloadOnce(t *testing.T) {
	m := newMirror(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			found, err := m.Get(t.Context(), kubernetes)
			if content, _ := os.ReadFile(found.Path(Etcd)); err != nil || found.Origin != Downloaded || string(content) != Etcd {
				t.Errorf("got %+v, %v", found, err)
			}
		})
	}
	if runs.Wait(); m.downloads.Load() != 1 {
		t.Errorf("%d downloads", m.downloads.Load())
	}
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	m := newMirror(t)
	found, err := m.Get(t.Context(), kubernetes)
	if err := errors.Join(err, os.Truncate(found.Path(Etcd), 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Find(kubernetes); !errors.Is(err, ErrMissing) {
		t.Errorf("a truncated program was found: %v", err)
	}
	if _, err := m.Get(t.Context(), kubernetes); err != nil || m.downloads.Load() != 2 {
		t.Errorf("%d downloads, %v", m.downloads.Load(), err)
	}
}

func TestAFailedInstallLeavesNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	for _, c := range []struct {
		want  string
		serve func(http.ResponseWriter, []byte)
	}{
		{"SHA-512", func(w http.ResponseWriter, archive []byte) { _, _ = w.Write(archive[1:]) }},
		{"canceled", func(http.ResponseWriter, []byte) { interrupt() }},
	} {
		m := newMirror(t)
		m.serve = c.serve
		if _, err := m.Get(ctx, kubernetes); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %s, got %v", c.want, err)
		}
		if left, _ := filepath.Glob(filepath.Join(m.Cache, "components", "*")); len(left) != 1 || filepath.Ext(left[0]) != ".lock" {
			t.Errorf("after %s the cache holds %q", c.want, left)
		}
	}
}

func TestWithoutAReleaseItIsBuilt(t *testing.T) {
	m := newMirror(t)
	etcd := Component{Name: "etcd", Version: "v0", released: true, Programs: kubernetes.Programs[1:]}
	found, err := m.Get(t.Context(), etcd)
	if err != nil || found.Origin != Built || m.downloads.Load() != 0 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestNamedAssetsAreNeverReplaced(t *testing.T) {
	m := newMirror(t)
	m.Assets = t.TempDir()
	if _, err := m.Get(t.Context(), kubernetes); err == nil || !strings.Contains(err.Error(), "has no kube-apiserver") || m.downloads.Load() != 0 {
		t.Errorf("%d downloads, %v", m.downloads.Load(), err)
	}
}
