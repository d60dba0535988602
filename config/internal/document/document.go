// Package document reads a YAML or JSON file into a struct, and remembers the line of every
// value, so that an error found later can be reported where it was typed.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/knadh/koanf/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file, with its aliases and variables expanded.
const MaxBytes = 4 << 20

// ErrTooLarge refuses what is past MaxBytes.
var ErrTooLarge = errors.New("is larger than the limit of 4 MiB")

// Options say how to read a file. A path in them is dotted, as in "ai.models.default".
type Options struct {
	// Syntax is YAML or JSON.
	Syntax Syntax
	// Tag is the struct tag that names the keys. Text is trimmed of blank space, unless its
	// field is also tagged text:"verbatim". A tag form:"…" describes the right form in errors.
	Tag string
	// LookupEnv, if set, gives the values of ${NAME}.
	LookupEnv func(name string) (string, bool)
	// Skip, if set, picks the keys to skip.
	Skip func(path string) bool
	// Shorthand lets one item stand for a list, and a plain value for a struct's first field.
	Shorthand bool
	// Tolerate, if set, picks the mappings in which an unknown key is only a warning.
	Tolerate func(path string) bool
}

// Decode reads data into the struct that out points to, and reports errors under root.
// An invalid value is left zero. The result is false if nothing could be read at all.
func Decode(root *Position, data []byte, out any, opts Options) bool {
	k := koanf.New(".")
	err := k.Load(content(data), &parser{Options: opts, root: root, schema: reflect.TypeOf(out).Elem()})
	if err == nil {
		err = k.UnmarshalWithConf("", out, koanf.UnmarshalConf{Tag: opts.Tag})
	}
	if err != nil {
		if located, ok := errors.AsType[*lineError](err); ok {
			root.line = located.line
		}
		root.reject("%v", err)
	}
	return !root.invalid
}

// content is a koanf.Provider of bytes that were already read.
type content []byte

func (c content) ReadBytes() ([]byte, error)  { return c, nil }
func (content) Read() (map[string]any, error) { return nil, errors.ErrUnsupported }

// Read returns a file's bytes, up to MaxBytes. Its errors do not repeat the file's name.
func Read[File io.ReadCloser](open func(string) (File, error), name string) ([]byte, error) {
	f, err := open(name)
	if err != nil {
		return nil, unreadable(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	return data, nil
}

func unreadable(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text turns a file's bytes into UTF-8 with no byte order mark, and "\n" between its lines.
func Text(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	n := 0
	for line := range bytes.Lines(data) {
		n++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", &lineError{n, "is not UTF-8 text: save the file as UTF-8"}
		}
	}
	return newlines.Replace(string(data)), nil
}

// lineError is an error that stops the reading of a file.
type lineError struct {
	line  int
	cause string
}

func (e *lineError) Error() string { return e.cause }
