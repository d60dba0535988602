//go:build !linux

package confine

import (
	"errors"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

var errNotLinux = errors.New("it needs Linux")

func landlockGaps() []string { return nil }

func wrapLandlock(p child.Program, _ fileSet, _ bool) (child.Program, error) { return p, errNotLinux }

func execUnderLandlock([]string) error { return errNotLinux }
