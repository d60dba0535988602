//go:build !goolm

package dendrite

import (
	"context"
	"errors"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

var errNoEncryption = errors.New("needs encryption: run the tests with -tags goolm")

// NeedsEncryption skips the test, or fails it under GREENROOM_TEST_ALL=1.
func NeedsEncryption(tb testing.TB) {
	tb.Helper()
	absent(tb, errNoEncryption.Error())
}

type device struct{}

func (*device) publish(context.Context, *mautrix.Client) error { return errNoEncryption }

func (*device) encrypt(context.Context, id.RoomID, *event.MessageEventContent) (*event.EncryptedEventContent, error) {
	return nil, errNoEncryption
}

func (*device) decrypt(context.Context, id.RoomID, id.UserID, []byte) (string, []byte, error) {
	return "", nil, errNoEncryption
}
