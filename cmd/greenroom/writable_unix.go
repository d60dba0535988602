//go:build unix

package main

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/greenroom/greenroom/adapters"
)

// checkWritable asks the system whether this user may change a path, or create it. It writes nothing.
func checkWritable(path string) error {
	switch err := unix.Access(path, unix.W_OK); {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path:
		return checkWritable(filepath.Dir(path))
	default:
		return &adapters.PermanentError{Cause: path + " cannot be written: " + err.Error(), Fix: "make it writable for the user that runs the gateway, or choose another path"}
	}
}
