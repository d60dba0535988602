package confine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const tempPrefix = "tmp"

// privateFolders are a job's home, which is kept, and its temporary folder, which is not.
type privateFolders struct {
	home, temp string
	// inUse keeps temp from being taken for one that a crash left behind.
	inUse *flock.Flock
}

func (g Gateway) cache() (string, error) {
	if g.Cache != "" {
		return g.Cache, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for its private home: %w", err)
	}
	return filepath.Join(dir, "greenroom", "homes"), nil
}

func (g Gateway) openPrivateFolders(job Job) (privateFolders, error) {
	cache, err := g.cache()
	if err != nil {
		return privateFolders{}, err
	}
	owner := job.Workspace
	if owner == "" {
		owner = job.Dir + "\x00" + job.Name
	}
	parent := privateParent(cache, owner)
	if job.Home != "" {
		parent = filepath.Dir(job.Home)
	}
	own := privateFolders{home: filepath.Join(parent, "home")}
	if err = os.MkdirAll(own.home, 0o700); err == nil {
		removeAbandoned(parent)
		own.temp, err = os.MkdirTemp(parent, tempPrefix)
	}
	if err != nil {
		return own, fmt.Errorf("its private home could not be made (%w); set XDG_CACHE_HOME to a folder that the gateway can write", errors.Unwrap(err))
	}
	own.inUse = folderLock(own.temp)
	_, _ = own.inUse.TryLock() // Where a folder cannot be locked, removeAbandoned cannot lock it either.
	return own, nil
}

func privateParent(cache, owner string) string {
	hash := sha256.Sum256([]byte(owner))
	return filepath.Join(cache, fmt.Sprintf("%x", hash[:8])) // Short, since a Unix socket's path must be.
}

// RemoveWorkspace removes a workspace, and the private home of its jobs.
func (g Gateway) RemoveWorkspace(dir string) error {
	folders := []string{dir}
	if cache, err := g.cache(); err == nil {
		folders = append(folders, privateParent(cache, dir))
	}
	var err error
	for _, folder := range folders {
		removeAll(folder)
		err = errors.Join(err, os.RemoveAll(folder)) // It says what is left, if anything.
	}
	return err
}

// ownHomeLife is how long a home from OwnHome is kept after its last use. It outlasts a person's time to answer.
const ownHomeLife = 48 * time.Hour

// OwnHome returns a private home that only the jobs of that owner share. It removes others that have been unused for two days.
func (g Gateway) OwnHome(owner string) (string, error) {
	cache, err := g.cache()
	if err != nil {
		return "", err
	}
	all, now := filepath.Join(cache, "own"), time.Now()
	parent := privateParent(all, owner)
	if err := errors.Join(os.MkdirAll(filepath.Join(parent, "home"), 0o700), os.Chtimes(parent, now, now)); err != nil {
		return "", errors.New("its private home could not be made in the gateway's cache folder")
	}
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > ownHomeLife {
			removeAll(filepath.Join(all, entry.Name()))
		}
	}
	return filepath.Join(parent, "home"), nil
}

func (f privateFolders) close() {
	removeAll(f.temp)
	f.inUse.Close()
}

func folderLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// removeAbandoned removes the temporary folders of a gateway that was killed.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !strings.HasPrefix(entry.Name(), tempPrefix) || time.Since(info.ModTime()) < time.Minute {
			continue // A new one may not be locked yet.
		}
		lock := folderLock(filepath.Join(parent, entry.Name()))
		if locked, _ := lock.TryLock(); locked {
			removeAll(lock.Path())
		}
		lock.Close()
	}
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // removeAbandoned tries again.
}

// environment points the program at its private folders. What the job sets itself wins.
func (v *view) environment(given map[string]string, own privateFolders, network bool) map[string]string {
	// Landlock lets a search find programs that then cannot be run.
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && !v.readable(dir) && !slices.Contains(v.programDirs, filepath.Clean(dir))
	})
	env := map[string]string{
		"HOME": own.home, "TMPDIR": own.temp, "TMP": own.temp, "TEMP": own.temp,
		"PATH": strings.Join(path, string(filepath.ListSeparator)),
	}
	if modules := goModuleCache(); !network && exists(modules) && v.readable(modules) {
		env["GOMODCACHE"] = modules // With network, Go fills a cache of its own in the private home.
	}
	maps.Copy(env, given)
	return env
}
