// Package e2e tests the built binary, through real client libraries, against strict local fakes.
package e2e

import (
	"testing"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
