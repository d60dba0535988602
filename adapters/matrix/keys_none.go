//go:build !goolm

package matrix

import (
	"context"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// Without its tag goolm, the library's encryption needs cgo and libolm. So this build has none, and no keyStore is ever opened.
var errNoEncryption = &adapters.PermanentError{
	Cause: "this program was built without encryption for Matrix",
	Fix:   "use a release archive or the Docker image, or build it with -tags goolm",
}

type keyStore struct{}

func (*chat) openKeys(context.Context) (*keyStore, error) { return nil, errNoEncryption }
func (*chat) checkKeys(context.Context) (string, error)   { return "", errNoEncryption }

func (*keyStore) release()                                            {}
func (*keyStore) crossSign(context.Context, string)                   {}
func (*keyStore) stopWaiting(context.Context, id.EventID)             {}
func (*keyStore) receive(context.Context, *mautrix.RespSync) error    { return errNoEncryption }
func (*keyStore) readable(context.Context) ([]lateEvent, error)       { return nil, errNoEncryption }
func (*keyStore) encrypt(context.Context, room, content) (any, error) { return nil, errNoEncryption }

func (*keyStore) decrypt(context.Context, *event.Event, bool) (*event.Event, error) {
	return nil, errNoEncryption
}
