package confine

import (
	"net"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/child"
)

// Bridge lets a program that has no network reach one server of ours, at 127.0.0.1:Port.
type Bridge struct {
	// Port is one on which the server listens already.
	Port int
	// Serve is given the program's own listener, if it has a network namespace. That is closed when the program has ended.
	Serve func(net.Listener) error
}

// errNoBridge is Landlock's, whose rules for a port hold for every host.
var errNoBridge = &adapters.PermanentError{
	Cause: "Landlock cannot give a program one local address without the rest of the network",
	Fix:   "install bubblewrap, or give the entry network: true",
}

// prepare changes the program for the bridge. Call done when it has ended.
func (b *Bridge) prepare(m Method, p *child.Program) (done func(), err error) {
	switch m {
	case Bubblewrap:
		return b.listenInside(p)
	case SandboxExec:
		return func() {}, nil
	default:
		return nil, errNoBridge
	}
}
