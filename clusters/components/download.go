package components

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"go.yaml.in/yaml/v3"
)

// errNoRelease means that building is the way left. A release that fails its checksum is not that.
var errNoRelease = errors.New("no envtest release is to be had")

type release struct {
	Hash     string `yaml:"hash"`
	SelfLink string `yaml:"selfLink"`
}

func (s Store) download(ctx context.Context, c Component, work, staged string) error {
	found, err := s.findRelease(ctx, c)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoRelease, err)
	}
	archive, err := os.Create(filepath.Join(work, "archive.tar.gz"))
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	sum := sha512.New()
	meter := &counter{report: func(bytes int) { s.Progress(fmt.Sprintf("downloading %s: %d MiB", c, bytes>>20)) }}
	if err := fetch(ctx, found.SelfLink, 15*time.Minute, io.MultiWriter(archive, sum, meter)); err != nil {
		return fmt.Errorf("%w: %w", errNoRelease, err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != found.Hash {
		return fmt.Errorf("%s does not have the SHA-512 that envtest's index gives; TEETH_COMPONENTS=build builds from source instead", found.SelfLink)
	}
	for _, p := range c.Programs {
		if err := extract(archive, p.Name, staged); err != nil {
			return fmt.Errorf("taking %s from %s: %w", p.Name, found.SelfLink, err)
		}
	}
	return nil
}

func (s Store) findRelease(ctx context.Context, c Component) (release, error) {
	var text bytes.Buffer
	if err := fetch(ctx, s.Index, 20*time.Second, &text); err != nil {
		return release{}, err
	}
	var index struct {
		Releases map[string]map[string]release `yaml:"releases"`
	}
	if err := yaml.Unmarshal(text.Bytes(), &index); err != nil {
		return release{}, err
	}
	name := fmt.Sprintf("envtest-%s-%s-%s.tar.gz", c.Version, runtime.GOOS, runtime.GOARCH)
	found, ok := index.Releases[c.Version][name]
	if !ok {
		return release{}, fmt.Errorf("the index has no %s", name)
	}
	return found, nil
}

func fetch(ctx context.Context, url string, limit time.Duration, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: limit}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}

func extract(archive io.ReadSeeker, program, dir string) error {
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == program {
			file, err := os.OpenFile(filepath.Join(dir, program), os.O_CREATE|os.O_WRONLY, 0o755)
			if err != nil {
				return err
			}
			_, err = io.Copy(file, files)
			return errors.Join(err, file.Close())
		}
	}
}

// counter reports how many bytes have passed.
type counter struct {
	bytes  int
	report func(bytes int)
}

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += len(p)
	c.report(c.bytes)
	return len(p), nil
}
