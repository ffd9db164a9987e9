package components

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gofrs/flock"

	"github.com/proof-of-teeth/teeth/clusters/scratch"
	"github.com/proof-of-teeth/teeth/internal/source"
)

// Origin says where an installed component came from.
type Origin string

// The origins of a component.
const (
	Named      Origin = "named"
	Downloaded Origin = "downloaded"
	Built      Origin = "built"
)

// Installed is a component that is ready to run.
type Installed struct {
	Dir    string
	Origin Origin
}

// Path is where one of the component's files is.
func (i Installed) Path(name string) string { return filepath.Join(i.Dir, name) }

// Objects reads the Kubernetes objects in the component's files that match the pattern.
func (i Installed) Objects(pattern string) ([]*source.Node, error) {
	names, err := doublestar.Glob(os.DirFS(i.Dir), pattern)
	if err != nil {
		return nil, err
	}
	var objects []*source.Node
	for _, name := range names {
		raw, err := os.ReadFile(i.Path(name))
		if err != nil {
			return nil, err
		}
		file, err := source.NewFile("", i.Path(name), raw)
		if err != nil {
			return nil, err
		}
		documents, err := file.Parse(nil)
		if err != nil {
			return nil, err
		}
		objects = append(objects, documents...)
	}
	return objects, nil
}

// Store is where components are looked for and kept.
type Store struct {
	// Cache is the folder that holds downloaded and built components.
	Cache string
	// Assets is a folder with the user's own kube-apiserver and etcd, or empty.
	Assets string
	// Index is the address of envtest's list of releases. If empty, nothing is downloaded.
	Index string
	// Progress is told what is taking time.
	Progress func(string)
}

const releaseIndex = "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml"

// NewStore returns the user's store, as the environment describes it. A
// folder of assets, if given, takes the place of KUBEBUILDER_ASSETS.
func NewStore(assets string, progress func(string)) (Store, error) {
	s := Store{Cache: os.Getenv("TEETH_CACHE"), Assets: cmp.Or(assets, os.Getenv("KUBEBUILDER_ASSETS")), Progress: progress}
	switch mode := os.Getenv("TEETH_COMPONENTS"); mode {
	case "":
		s.Index = cmp.Or(os.Getenv("TEETH_ENVTEST_INDEX"), releaseIndex)
	case "build":
	default:
		return s, fmt.Errorf("TEETH_COMPONENTS cannot be %q\n  set it to `build`, or unset it", mode)
	}
	if s.Cache == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return s, fmt.Errorf("no folder for the cache: %w\n  name one in TEETH_CACHE", err)
		}
		s.Cache = filepath.Join(user, "teeth")
	}
	var err error
	if s.Assets != "" {
		if s.Assets, err = filepath.Abs(s.Assets); err != nil {
			return s, err
		}
	}
	s.Cache, err = filepath.Abs(s.Cache)
	return s, err
}

// ErrMissing means that a component is not in the cache, or is damaged there.
var ErrMissing = errors.New("not in the cache")

// Find returns the component that the user named, or else the cached one.
func (s Store) Find(c Component) (Installed, error) {
	if s.Assets == "" || !c.released {
		return verify(s.entry(c))
	}
	found := Installed{Dir: s.Assets, Origin: Named}
	for _, p := range c.Programs {
		if _, err := exec.LookPath(found.Path(p.Name)); err != nil {
			return Installed{}, fmt.Errorf("%s has no %s that can be run\n  put it there, or leave out --assets and KUBEBUILDER_ASSETS", s.Assets, p.Name)
		}
	}
	return found, nil
}

// Source says how Get would come by a missing component.
func (s Store) Source(c Component) string {
	built := fmt.Sprintf("built with Go in about %d CPU minutes", c.Minutes)
	switch {
	case len(c.Programs) == 0:
		return "taken from its Go module"
	case c.released && s.Index != "":
		return "downloaded, or " + built + ","
	}
	return built
}

func (s Store) entry(c Component) string { return filepath.Join(s.Cache, "components", c.folder()) }

// Get is Find, but downloads or builds a missing component. An entry appears
// in the cache by one rename, so it is either whole or absent.
func (s Store) Get(ctx context.Context, c Component) (Installed, error) {
	if found, err := s.Find(c); !errors.Is(err, ErrMissing) {
		return found, err
	}
	entry := s.entry(c)
	lock, err := s.lock(ctx, c)
	if err != nil {
		return Installed{}, fmt.Errorf("locking the cache (TEETH_CACHE names another): %w", err)
	}
	defer func() { _ = lock.Unlock() }()
	if found, err := s.Find(c); !errors.Is(err, ErrMissing) {
		return found, err // another run got there first
	}

	// Under the lock, anything here is damaged, or was left by a machine that lost power.
	work := entry + ".partial"
	if err := errors.Join(os.RemoveAll(entry), os.RemoveAll(work), os.Mkdir(work, 0o700)); err != nil {
		return Installed{}, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	dir, err := scratch.New(work, "")
	if err != nil {
		return Installed{}, err
	}
	defer dir.Close()
	staged := filepath.Join(dir.Path, "staged")
	if err := s.install(ctx, c, dir, staged); err != nil {
		return Installed{}, fmt.Errorf("installing %s: %w", c, err)
	}
	if err := os.Rename(staged, entry); err != nil {
		return Installed{}, err
	}
	return s.Find(c)
}

func (s Store) lock(ctx context.Context, c Component) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(s.entry(c)), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(s.entry(c) + ".lock")
	if locked, err := lock.TryLock(); locked || err != nil {
		return lock, err
	}
	s.Progress(fmt.Sprintf("waiting for another run to install %s", c))
	_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
	return lock, err
}

func (s Store) install(ctx context.Context, c Component, dir *scratch.Dir, staged string) error {
	if err := os.Mkdir(staged, 0o755); err != nil {
		return err
	}
	if c.released && s.Index != "" {
		switch err := s.download(ctx, c, dir.Path, staged); {
		case err == nil:
			return seal(staged, Downloaded)
		case !errors.Is(err, errNoRelease) || ctx.Err() != nil:
			return err
		default:
			s.Progress(fmt.Sprintf("not downloading %s: %v", c, err))
		}
	}
	if err := s.build(ctx, c, dir, staged); err != nil {
		return err
	}
	return seal(staged, Built)
}
