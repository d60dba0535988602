//go:build !linux

package confine

import (
	"errors"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

func (*Bridge) listenInside(*child.Program) (func(), error) { return nil, errors.ErrUnsupported }

func execBehindBridge(string, []string) error { return errors.ErrUnsupported }
