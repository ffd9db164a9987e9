package components

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

const manifestName = "manifest.json"

// manifest records what a cache entry held when it was installed.
type manifest struct {
	Origin Origin            `json:"origin"`
	Files  map[string]string `json:"files"`
}

func seal(dir string, origin Origin) error {
	files, err := digests(dir)
	if err != nil {
		return err
	}
	data, err := json.Marshal(manifest{Origin: origin, Files: files})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestName), data, 0o644)
}

func verify(dir string) (Installed, error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err != nil {
		return Installed{}, ErrMissing
	}
	var sealed manifest
	files, err := digests(dir)
	if err != nil || json.Unmarshal(data, &sealed) != nil || !maps.Equal(files, sealed.Files) {
		return Installed{}, fmt.Errorf("%w: %s has changed since it was installed", ErrMissing, dir)
	}
	return Installed{Dir: dir, Origin: sealed.Origin}, nil
}

func digests(dir string) (map[string]string, error) {
	files := map[string]string{}
	root := os.DirFS(dir)
	return files, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == manifestName {
			return err
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		files[name] = hex.EncodeToString(sum.Sum(nil))
		return err
	})
}
