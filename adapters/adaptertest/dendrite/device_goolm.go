//go:build goolm

package dendrite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// NeedsEncryption does nothing in a build that has it.
func NeedsEncryption(testing.TB) {}

// device holds a person's keys. It syncs only when it lacks one, and answers no request for keys
// meanwhile, like a phone that is switched off.
type device struct {
	mu      sync.Mutex
	machine *crypto.OlmMachine
	since   string
}

// publish makes the keys and uploads them, once.
func (d *device) publish(ctx context.Context, client *mautrix.Client) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.machine != nil {
		return nil
	}
	own, err := mautrix.NewClient(client.HomeserverURL.String(), client.UserID, client.AccessToken)
	if err != nil {
		return err
	}
	own.Client, own.DeviceID, own.StateStore = client.Client, client.DeviceID, mautrix.NewMemoryStateStore()
	d.machine = crypto.NewOlmMachine(own, nil, crypto.NewMemoryStore(nil), own.StateStore.(crypto.StateStore))
	if err := d.machine.Load(ctx); err != nil {
		return err
	}
	return d.machine.ShareKeys(ctx, 0)
}

// encrypt encrypts for the devices that the room's members have now.
func (d *device) encrypt(ctx context.Context, room id.RoomID, content *event.MessageEventContent) (*event.EncryptedEventContent, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	client := d.machine.Client
	if _, err := client.State(ctx, room); err != nil {
		return nil, err
	}
	members, err := client.StateStore.GetRoomJoinedOrInvitedMembers(ctx, room)
	if err != nil {
		return nil, err
	}
	if _, err := d.machine.FetchKeys(ctx, members, true); err != nil {
		return nil, err
	}
	encrypted, err := d.machine.EncryptMegolmEvent(ctx, room, event.EventMessage, content)
	if !crypto.IsShareError(err) {
		return encrypted, err
	}
	if err := d.machine.ShareGroupSession(ctx, room, members); err != nil {
		return nil, err
	}
	return d.machine.EncryptMegolmEvent(ctx, room, event.EventMessage, content)
}

// decrypt returns an event's real type and content. It waits for the key, which is sent first.
func (d *device) decrypt(ctx context.Context, room id.RoomID, sender id.UserID, raw []byte) (kind string, content []byte, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.machine == nil {
		return "", nil, errors.New("the room is not encrypted")
	}
	// The event may have no id yet. With one made from its ciphertext, a key that is used for two messages still shows.
	e := &event.Event{Type: event.EventEncrypted, RoomID: room, Sender: sender, Content: event.Content{VeryRaw: raw}}
	if err := e.Content.ParseRaw(e.Type); err != nil {
		return "", nil, err
	}
	e.ID = id.EventID(fmt.Sprintf("$%x", sha256.Sum256(e.Content.AsEncrypted().MegolmCiphertext)))
	ctx, cancel := context.WithTimeout(ctx, timeout/3)
	defer cancel()
	for {
		plain, err := d.machine.DecryptMegolmEvent(ctx, e)
		if err == nil {
			return plain.Type.Type, plain.Content.VeryRaw, nil
		} else if !errors.Is(err, crypto.ErrNoSessionFound) {
			return "", nil, err
		}
		batch, syncErr := d.machine.Client.SyncRequest(ctx, 1000, d.since, `{"room": {"timeline": {"limit": 1}}}`, false, "")
		if syncErr != nil {
			return "", nil, errors.Join(err, syncErr)
		}
		d.machine.ProcessSyncResponse(ctx, batch, d.since)
		d.since = batch.NextBatch
	}
}
