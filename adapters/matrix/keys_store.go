//go:build goolm

package matrix

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"
	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/id"
	_ "modernc.org/sqlite" // The driver.

	"github.com/greenroom/greenroom/adapters"
)

// pickleKey is no secret. The library needs one, and the folder's permissions are what protects the keys.
const pickleKey = "greenroom"

const waitingSchema = `CREATE TABLE IF NOT EXISTS greenroom_waiting (
	event_id TEXT PRIMARY KEY, room_id TEXT NOT NULL, session_id TEXT NOT NULL, sent_at INTEGER NOT NULL)`

// keyStore holds one device's keys, in an SQLite file of its own. It is safe for concurrent use.
type keyStore struct {
	path string
	log  *slog.Logger
	// users is guarded by openStores.
	users int

	// mu is held for every use of what follows, so that nothing waits for a transaction while it holds one of the library's locks.
	mu      sync.Mutex
	lock    *flock.Flock
	db      *dbutil.Database
	machine *crypto.OlmMachine
	shared  sharedRooms
}

// openStores holds each store by its path, for as long as someone uses it.
var openStores = struct {
	sync.Mutex
	byPath map[string]*keyStore
}{byPath: map[string]*keyStore{}}

func (c *chat) keysPath() string { return c.statePath(string(c.client.DeviceID) + ".db") }

// openKeys returns the device's store, which the caller must release. A *adapters.PermanentError means that there is no encryption.
func (c *chat) openKeys(ctx context.Context) (*keyStore, error) {
	if cause := c.noKeys.Load(); cause != nil {
		return nil, cause
	}
	if err := c.canKeepKeys(); err != nil {
		return nil, err
	}
	openStores.Lock()
	k := openStores.byPath[c.keysPath()]
	if k == nil {
		k = &keyStore{path: c.keysPath(), log: c.log}
		openStores.byPath[k.path] = k
	}
	k.users++
	openStores.Unlock()

	k.mu.Lock()
	var err error
	if k.machine == nil {
		if err = k.open(ctx, c.client); err != nil {
			k.close()
		}
	}
	k.mu.Unlock()
	if err != nil {
		k.release()
		return nil, err
	}
	return k, nil
}

func (c *chat) canKeepKeys() error {
	switch {
	case c.stateDir == "":
		return &adapters.PermanentError{Cause: "the bot has no folder for its keys", Fix: "set stateDir"}
	case c.client.DeviceID == "":
		return &adapters.PermanentError{Cause: "the token belongs to no device", Fix: fixToken}
	}
	return nil
}

func (k *keyStore) release() {
	openStores.Lock()
	defer openStores.Unlock()
	if k.users--; k.users == 0 {
		delete(openStores.byPath, k.path)
		k.mu.Lock()
		defer k.mu.Unlock()
		k.close()
	}
}

func (k *keyStore) close() {
	if k.machine != nil {
		k.machine.Destroy()
	}
	if k.db != nil {
		_ = k.db.Close() // Every commit is on disk already.
	}
	if k.lock != nil {
		_ = k.lock.Close()
	}
	k.machine, k.db, k.lock = nil, nil, nil
}

// open publishes the device's keys if they are new.
func (k *keyStore) open(ctx context.Context, client *mautrix.Client) error {
	published, err := publishedKey(ctx, client)
	if err != nil {
		return err
	}
	if _, err := os.Stat(k.path); errors.Is(err, fs.ErrNotExist) {
		if published != "" {
			return errOtherKeys(k.path)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(k.path), 0o700), createFile(k.path)); err != nil {
			return &adapters.PermanentError{Cause: "the bot cannot store its keys: " + err.Error(), Fix: "set stateDir to a folder that it may write"}
		}
	}
	k.lock = flock.New(k.path + ".lock")
	if locked, err := k.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another program is using the keys in %s", k.path)
	}
	query := url.Values{"_txlock": {"immediate"}, "_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)"}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(k.path)}).EscapedPath()+"?"+query.Encode())
	if err != nil {
		return err
	}
	if k.db, err = dbutil.NewWithDB(db, "sqlite3"); err != nil {
		return errors.Join(err, db.Close())
	}
	store := crypto.NewSQLCryptoStore(k.db, dbutil.NoopLogger, string(client.UserID), client.DeviceID, []byte(pickleKey))
	// Only the library's own words are logged. Its fields may hold what people wrote.
	log := zerolog.New(io.Discard).Level(zerolog.WarnLevel).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
		k.log.Debug("encryption: " + message)
	}))
	k.machine = crypto.NewOlmMachine(client, &log, store, &k.shared)
	k.machine.IgnorePostDecryptionParseErrors = true
	if err = store.DB.Upgrade(ctx); err == nil {
		_, err = k.db.Exec(ctx, waitingSchema)
	}
	if err == nil {
		err = k.machine.Load(ctx)
	}
	if err != nil {
		return fmt.Errorf("open the keys in %s: %w", k.path, err)
	}
	if published != "" && published != k.machine.OwnIdentity().SigningKey {
		return errOtherKeys(k.path)
	}
	account := k.machine.GetAccount()
	if account.Shared = account.Shared && published != ""; account.Shared {
		return nil
	}
	return k.machine.ShareKeys(ctx, -1)
}

// createFile makes an empty file that only its owner can read. SQLite gives its other files the same mode.
func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// publishedKey returns the signing key that the homeserver has for the device, or "".
func publishedKey(ctx context.Context, client *mautrix.Client) (id.Ed25519, error) {
	keys, err := client.QueryKeys(ctx, &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{client.UserID: {}}})
	if err != nil {
		return "", err
	}
	return keys.DeviceKeys[client.UserID][client.DeviceID].Keys.GetEd25519(client.DeviceID), nil
}

func errOtherKeys(path string) error {
	return &adapters.PermanentError{
		Cause: "the token's device has encryption keys that are not in " + path + ": that file is lost, or the token is another app's",
		Fix:   fixToken,
	}
}

// checkKeys says where the keys are. It leaves their store alone, which a gateway may be using.
func (c *chat) checkKeys(ctx context.Context) (string, error) {
	if err := c.canKeepKeys(); err != nil {
		return "", err
	}
	published, err := publishedKey(ctx, c.client)
	if err != nil {
		return "", err
	}
	switch _, err := os.Stat(c.keysPath()); {
	case !errors.Is(err, fs.ErrNotExist):
		return "the keys are in " + c.keysPath(), err
	case published != "":
		return "", errOtherKeys(c.keysPath())
	}
	return "the first start creates the keys in " + c.stateDir, nil
}

// crossSign has the account vouch for the device, since some clients send keys to no other. It gives an account
// that has no identity one, which it keeps beside the store for later devices.
func (k *keyStore) crossSign(ctx context.Context, path string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	hasIdentity, signed, err := k.machine.GetOwnVerificationStatus(ctx)
	if err == nil && !signed {
		err = k.signDevice(ctx, path, hasIdentity)
	}
	if err != nil && ctx.Err() == nil {
		k.log.Info("the bot's device is not cross-signed, so clients that trust only such devices send it no keys", "status", statusOf(err))
	}
}

func (k *keyStore) signDevice(ctx context.Context, path string, hasIdentity bool) error {
	var seeds crypto.CrossSigningSeeds
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &seeds)
	}
	if err == nil {
		err = k.machine.ImportCrossSigningKeys(seeds)
	} else if !hasIdentity {
		if k.machine.CrossSigningKeys, err = k.machine.GenerateCrossSigningKeys(); err == nil {
			data, _ = json.Marshal(k.machine.ExportCrossSigningKeys()) // It holds only bytes.
			err = os.WriteFile(path, data, 0o600)
		}
	}
	if err == nil && !hasIdentity {
		err = k.machine.PublishCrossSigningKeys(ctx, k.machine.CrossSigningKeys, nil)
	}
	if err != nil {
		return err
	}
	return errors.Join(k.machine.SignOwnDevice(ctx, k.machine.OwnIdentity()), k.machine.SignOwnMasterKey(ctx))
}
