package dendrite

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"text/template"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/ports"
	"github.com/greenroom/greenroom/adapters/internal/child"
)

// timeout is how long anything may take. Only a failing test uses it up.
const timeout = 90 * time.Second

//go:embed dendrite.yaml
var configTemplate string

// Program returns Dendrite's path. If it is absent the test is skipped, or fails under GREENROOM_TEST_ALL=1.
func Program(tb testing.TB) string {
	tb.Helper()
	path, err := exec.LookPath(os.Getenv("GREENROOM_TEST_DENDRITE"))
	if err != nil {
		absent(tb, "needs Dendrite: set GREENROOM_TEST_DENDRITE to the program, as .ci/matrix does")
	}
	return path
}

func absent(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("GREENROOM_TEST_ALL") == "1" {
		tb.Fatal(why)
	}
	tb.Skip(why)
}

// homeserver is a Dendrite with its folder.
type homeserver struct {
	program, dir string
	transport    *http.Transport
	address      atomic.Pointer[string]
	// names keeps apart the accounts and aliases of the tests that share it.
	names atomic.Int64
	// up is locked while it is stopped. A request that must not be cut short holds it for reading.
	up   sync.RWMutex
	stop func()
	// crash is set once it has ended by itself.
	crash atomic.Pointer[error]
}

var shared struct {
	sync.Mutex
	*homeserver
}

func sharedHomeserver(program string) (_ *homeserver, err error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.homeserver == nil {
		shared.homeserver, err = newHomeserver(program, false)
	}
	return shared.homeserver, err
}

// StopShared ends the homeserver that New has started, if any. Call it at the end of TestMain.
func StopShared() {
	shared.Lock()
	defer shared.Unlock()
	if shared.homeserver != nil {
		shared.close()
		shared.homeserver = nil
	}
}

// config fills in dendrite.yaml.
type config struct {
	dir string
	// InMemory keeps the queues between Dendrite's parts off the disk, which is quicker.
	InMemory bool
}

// Database turns fsync off, which only a loss of power would show. Dendrite drops the query of
// the URL, and hands its path to SQLite.
func (c config) Database(name string) string {
	path := filepath.ToSlash(filepath.Join(c.dir, name+".db")) + "?_pragma=journal_mode(wal)&_pragma=synchronous(off)"
	return (&url.URL{Scheme: "file", Path: path}).String()
}

func newHomeserver(program string, restarts bool) (*homeserver, error) {
	dir, err := os.MkdirTemp("", "dendrite-")
	if err != nil {
		return nil, err
	}
	h := &homeserver{program: program, dir: dir, transport: &http.Transport{MaxIdleConnsPerHost: 64}, stop: func() {}}
	key := &pem.Block{Type: "MATRIX PRIVATE KEY", Headers: map[string]string{"Key-ID": "ed25519:test"}, Bytes: make([]byte, 32)}
	rand.Read(key.Bytes)
	var yaml bytes.Buffer
	err = errors.Join(
		template.Must(template.New("").Parse(configTemplate)).Execute(&yaml, config{dir: dir, InMemory: !restarts}),
		os.WriteFile(filepath.Join(dir, "dendrite.yaml"), yaml.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(key), 0o600),
	)
	if err == nil {
		err = h.start()
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// start returns once Dendrite listens, on a port that the system has just assigned.
func (h *homeserver) start() error {
	port, release, err := ports.Reserve()
	if err != nil {
		return err
	}
	defer release()
	address := ports.Address(port)
	log, err := os.OpenFile(filepath.Join(h.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}

	running, exited := context.WithCancelCause(context.Background())
	wanted, stop := context.WithCancel(context.Background())
	h.stop = func() {
		stop()
		<-running.Done()
		h.transport.CloseIdleConnections()
	}
	go func() {
		argv := []string{h.program, "-config", "dendrite.yaml", "-http-bind-address", address, "-really-enable-open-registration"}
		exit, err := child.Program{Argv: argv, Dir: h.dir, Stdout: log, Env: map[string]string{"GOGC": "400"}}.Run(wanted)
		err = errors.Join(err, fmt.Errorf("the homeserver ended (%s):\n%s", exit.Status, exit.Output))
		if !exit.Stopped {
			h.crash.Store(&err)
		}
		exited(err)
	}()
	if err := poll(running, func() bool { return ports.ServesHTTP(port) }); err != nil {
		h.stop()
		return err
	}
	h.address.Store(&address)
	return nil
}

// poll waits for what Dendrite gives no signal of.
func poll(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for wait := time.Millisecond; !done(); wait = min(2*wait, 50*time.Millisecond) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (h *homeserver) close() {
	h.stop()
	_ = os.RemoveAll(h.dir) // It is only a temporary folder.
}

// forward sends a request to the running Dendrite, whatever its host, and reads the whole answer.
//
// It returns when the request's context ends, but lets Dendrite finish. A query that is cancelled there
// leaves its SQLite connection in a transaction, and later writes then fail.
func (h *homeserver) forward(r *http.Request) (*http.Response, []byte, error) {
	whole := r.Clone(context.WithoutCancel(r.Context()))
	whole.RequestURI, whole.URL.Scheme, whole.URL.Host = "", "http", *h.address.Load()
	var response *http.Response
	var body []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if response, err = h.transport.RoundTrip(whole); err == nil { //nolint:bodyclose // It is closed two lines below.
			body, err = io.ReadAll(response.Body)
			response.Body.Close()
			response.Body = io.NopCloser(bytes.NewReader(body))
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, nil, err
		}
		return response, body, nil
	case <-r.Context().Done():
		return nil, nil, r.Context().Err()
	}
}

// RoundTrip carries the people's requests, which wait while the homeserver is stopped.
func (h *homeserver) RoundTrip(r *http.Request) (*http.Response, error) {
	h.up.RLock()
	defer h.up.RUnlock()
	response, _, err := h.forward(r)
	return response, err
}
