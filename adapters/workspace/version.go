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
)

const (
	// maxFileBytes is the most of a file that is read, searched or edited.
	maxFileBytes = 16 << 20
	// maxHashedBytes is how much of a file its version is made from.
	maxHashedBytes = 1 << 20
)

// absent is the version of a file that does not exist.
const absent = "absent"

var errChanged = errors.New("it has changed since you read it, so nothing was written; read it again, and make your change to what it holds now")

// snapshot is the start of a file, decoded, and a version that differs once the file has changed.
type snapshot struct {
	text, version string
	// partial is set if the file goes on after text.
	partial bool
	// encode is nil if it would not give the file back.
	encode encoder
}

// encoder turns text into a file's bytes.
type encoder func(text string) string

func asUTF8(text string) string { return text }

// decode returns a file's text as UTF-8, going by its byte order mark.
func decode(raw []byte) ([]byte, encoder) {
	if text, found := bytes.CutPrefix(raw, []byte("\uFEFF")); found {
		return text, func(text string) string { return "\uFEFF" + text }
	}
	order := unicode.LittleEndian
	if bytes.HasPrefix(raw, []byte("\xfe\xff")) {
		order = unicode.BigEndian
	} else if !bytes.HasPrefix(raw, []byte("\xff\xfe")) {
		return raw, asUTF8
	}
	utf16 := unicode.UTF16(order, unicode.UseBOM)
	text, _ := utf16.NewDecoder().Bytes(raw) // What is malformed is replaced, and is no error.
	return text, func(text string) string {
		encoded, _ := utf16.NewEncoder().String(text)
		return encoded
	}
}

func snapshotOf(file *os.File) (snapshot, error) {
	info, err := regular(file.Stat())
	if err != nil {
		return snapshot{}, err
	}
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err != nil {
		return snapshot{}, err
	}
	text, encode := decode(raw)
	now := snapshot{text: string(text), version: versionOf(raw, info), partial: info.Size() > maxFileBytes}
	if encode(now.text) == string(raw) {
		now.encode = encode
	}
	return now, nil
}

// versionOf goes by the content and, for a file that is long, by its size and time.
func versionOf(content []byte, info fs.FileInfo) string {
	hash := sha256.New()
	hash.Write(content[:min(len(content), maxHashedBytes)])
	if info.Size() > maxHashedBytes {
		fmt.Fprint(hash, info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
