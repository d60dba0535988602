package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxReadBytes is more than read_file shows of a file, even in UTF-16.
const maxReadBytes = 1 << 20

// absent is the version of a file that does not exist.
const absent = "absent"

var errChanged = errors.New("it has changed since you read it, so nothing was written; read it again, and make your change to what it holds now")

// snapshot is the start of a file, decoded, and a version that differs once the file has changed.
type snapshot struct{ text, version string }

func snapshotOf(file *os.File) (snapshot, error) {
	info, err := regular(file.Stat())
	if err != nil {
		return snapshot{}, err
	}
	raw, err := io.ReadAll(io.LimitReader(file, maxReadBytes))
	if err != nil {
		return snapshot{}, err
	}
	text, err := io.ReadAll(transform.NewReader(bytes.NewReader(raw), unicode.BOMOverride(transform.Nop)))
	return snapshot{string(text), versionOf(raw, info)}, err
}

// versionOf goes by the content and, for a file that is too long to read whole, by its size and time.
func versionOf(content []byte, info fs.FileInfo) string {
	hash := sha256.New()
	hash.Write(content[:min(len(content), maxReadBytes)])
	if info.Size() > maxReadBytes {
		fmt.Fprint(hash, info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// current returns the file that a write would replace, unless it has changed since the agent saw it.
func (s scope) current(root *os.Root, at target) (snapshot, error) {
	now := snapshot{version: absent}
	file, err := openRegular(root, at.name)
	if err == nil {
		defer file.Close()
		now, err = snapshotOf(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return now, err
	}
	if seen, known := s.seen[at.path]; known && seen != now.version {
		return now, errChanged
	}
	return now, nil
}
