//go:build goolm

package matrix

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/olm"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// sharedRooms holds each room as it was when this program last made a key for it. It is the library's crypto.StateStore.
type sharedRooms struct{ rooms sync.Map }

func (s *sharedRooms) get(roomID id.RoomID) room {
	value, _ := s.rooms.Load(roomID)
	r, _ := value.(room)
	return r
}

func (s *sharedRooms) IsEncrypted(_ context.Context, roomID id.RoomID) (bool, error) {
	return s.get(roomID).encryption != nil, nil
}

func (s *sharedRooms) GetEncryptionEvent(_ context.Context, roomID id.RoomID) (*event.EncryptionEventContent, error) {
	return s.get(roomID).encryption, nil
}

func (s *sharedRooms) GetHistoryVisibility(_ context.Context, roomID id.RoomID) (*event.HistoryVisibilityEventContent, error) {
	return &event.HistoryVisibilityEventContent{HistoryVisibility: s.get(roomID).history}, nil
}

func (s *sharedRooms) FindSharedRooms(_ context.Context, user id.UserID) (shared []id.RoomID, _ error) {
	for _, value := range s.rooms.Range {
		if r := value.(room); r.has(user) {
			shared = append(shared, r.id)
		}
	}
	return shared, nil
}

// readersOf returns those who may read what is posted now, in order.
func readersOf(r room) []id.UserID {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.members)), func(user id.UserID) bool {
		return !r.has(user) || r.history == event.HistoryVisibilityJoined && r.members[user].Membership != event.MembershipJoin
	})
}

// encrypt makes a new key whenever the members have changed, and after each start, which may have missed a change.
func (k *keyStore) encrypt(ctx context.Context, r room, m content) (any, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if maps.Equal(r.members, k.shared.get(r.id).members) {
		if encrypted, err := k.machine.EncryptMegolmEvent(ctx, r.id, event.EventMessage, &m); !crypto.IsShareError(err) {
			return encrypted, err
		}
	}
	if err := k.machine.CryptoStore.RemoveOutboundGroupSession(ctx, r.id); err != nil {
		return nil, err
	}
	k.shared.rooms.Store(r.id, r)
	if _, err := k.machine.FetchKeys(ctx, readersOf(r), true); err != nil {
		return nil, err
	}
	if err := k.machine.ShareGroupSession(ctx, r.id, readersOf(r)); err != nil {
		return nil, err
	}
	return k.machine.EncryptMegolmEvent(ctx, r.id, event.EventMessage, &m)
}

// decrypt returns errUnreadable for an event that is at fault, or whose key is missing. With await, it stores the latter for readable.
func (k *keyStore) decrypt(ctx context.Context, e *event.Event, await bool) (*event.Event, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	sealed, encrypted := *e, read[event.EncryptedEventContent](&e.Content)
	sealed.Content.Parsed, sealed.Type.Class = &encrypted, event.MessageEventType
	plain, err := k.machine.DecryptMegolmEvent(ctx, &sealed)
	switch {
	case err == nil && plain.Mautrix.TrustState != id.TrustStateDeviceKeyMismatch:
		return plain, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, crypto.ErrNoSessionFound) || errors.Is(err, crypto.ErrGroupSessionWithheld):
		if await {
			return nil, k.await(ctx, e, encrypted)
		}
	case isStoreFailure(err):
		return nil, err
	case await && !errors.Is(err, olm.ErrUnknownMessageIndex):
		k.log.Warn("an encrypted message is invalid, and is left out", "room", e.RoomID, "event", e.ID, "sender", e.Sender)
	}
	return nil, errUnreadable
}

// isStoreFailure reports whether err is SQLite's, and so says nothing about the event.
func isStoreFailure(err error) bool {
	var failure interface{ Code() int }
	return errors.As(err, &failure)
}

// await stores an event, and asks its sender for the key. It returns errUnreadable if all goes well.
func (k *keyStore) await(ctx context.Context, e *event.Event, encrypted event.EncryptedEventContent) error {
	var known bool
	if err := k.db.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM greenroom_waiting WHERE session_id = $1)`, encrypted.SessionID).Scan(&known); err != nil {
		return err
	}
	if _, err := k.db.Exec(ctx, `INSERT OR IGNORE INTO greenroom_waiting VALUES ($1, $2, $3, $4)`, e.ID, e.RoomID, encrypted.SessionID, e.Timestamp); err != nil {
		return err
	}
	if _, err := k.db.Exec(ctx, `DELETE FROM greenroom_waiting WHERE sent_at < $1 OR rowid <= (SELECT max(rowid) FROM greenroom_waiting) - $2`,
		time.Now().Add(-maxAge).UnixMilli(), cacheSize); err != nil {
		return err
	}
	if !known {
		k.log.Info("an encrypted message waits for its key", "room", e.RoomID, "event", e.ID, "sender", e.Sender) // A key often comes a moment after its message.
		_ = k.machine.SendRoomKeyRequest(ctx, e.RoomID, encrypted.SenderKey, encrypted.SessionID, "", map[id.UserID][]id.DeviceID{e.Sender: {"*"}})
	}
	return errUnreadable
}

// readable returns the waiting events whose keys have come, oldest first. They wait until stopWaiting.
func (k *keyStore) readable(ctx context.Context) ([]lateEvent, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	rows, err := k.db.Query(ctx, `SELECT w.room_id, w.event_id FROM greenroom_waiting w
		JOIN crypto_megolm_inbound_session s ON s.account_id = $1 AND s.session_id = w.session_id AND s.room_id = w.room_id
		WHERE s.session IS NOT NULL ORDER BY w.sent_at`, k.machine.Client.UserID)
	return dbutil.NewRowIterWithError(rows, func(row dbutil.Scannable) (e lateEvent, err error) {
		err = row.Scan(&e.room, &e.event)
		return e, err
	}, err).AsList()
}

// stopWaiting may be called after release. If it fails, the event is repeated, which is harmless.
func (k *keyStore) stopWaiting(ctx context.Context, eventID id.EventID) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.db != nil {
		_, _ = k.db.Exec(ctx, `DELETE FROM greenroom_waiting WHERE event_id = $1`, eventID)
	}
}

// receive stores the keys and the changes of devices in a response, and replaces used one-time keys.
func (k *keyStore) receive(ctx context.Context, response *mautrix.RespSync) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, user := range response.DeviceLists.Changed { // The next post then reads their devices, and makes a new key.
		rooms, _ := k.shared.FindSharedRooms(ctx, user)
		for _, roomID := range rooms {
			k.shared.rooms.Delete(roomID)
		}
	}
	for _, e := range response.ToDevice.Events {
		if e.Type.Class = event.ToDeviceEventType; e.Content.ParseRaw(e.Type) != nil {
			continue
		}
		if e.Type != event.ToDeviceEncrypted { // A request for a key is answered in the background, outside any transaction.
			k.machine.HandleToDeviceEvent(ctx, e)
			continue
		}
		// A message can be decrypted only once, so the key in it is stored in the same commit.
		if err := k.db.DoTxn(context.WithoutCancel(ctx), nil, func(ctx context.Context) error {
			k.machine.HandleToDeviceEvent(ctx, e)
			return nil
		}); err != nil {
			return err
		}
	}
	k.machine.MarkOlmHashSavePoint(ctx)
	if response.DeviceOTKCount.SignedCurve25519 < int(k.machine.GetAccount().Internal.MaxNumberOfOneTimeKeys()/2) {
		if err := k.machine.ShareKeys(ctx, -1); err != nil && ctx.Err() == nil { // The next response tries again.
			k.log.Warn("one-time keys could not be published", "status", statusOf(err))
		}
	}
	return ctx.Err()
}
