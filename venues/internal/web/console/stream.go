package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/web/api"
)

const (
	// minInterval is the least time between two reads of a feed, so that a burst of changes is one update.
	minInterval = 100 * time.Millisecond
	// outboxInterval is how often a feed is read while the outbox has items, since nothing signals their delivery or retry.
	outboxInterval = 2 * time.Second
	// aliveInterval is how often an idle stream sends an event, so that a page can tell when the gateway hangs.
	aliveInterval = 5 * time.Second
	// writeTimeout is how long a browser may leave an update unread.
	writeTimeout = 30 * time.Second
)

// feed reads what a page shows. It subscribes to changes before it reads, so that it misses none.
type feed func(context.Context) (update, error)

// update is a page's changing parts as they are now, and when to read them again.
type update struct {
	// html is elements, each of which replaces the one with its id. If empty, nothing has changed.
	html string
	// cursor is where a new stream would resume.
	cursor int64
	// Any of these may be nil.
	posted, stepped, live <-chan struct{}
	due                   <-chan time.Time
}

// stream serves a feed as server-sent events. While nothing changes it reads nothing.
func (c *Console) stream(open func(*http.Request) (feed, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Accel-Buffering", "no") // Or nginx would hold events back.
		if start := r.URL.Query().Get("start"); start != "" && start != c.start {
			_ = signal(w, "restarted") // Otherwise the browser will connect again.
			return
		}
		read, err := open(r)
		if err != nil {
			failure := c.explain(r, err)
			api.Fail(w, failure.status, failure.Reason)
			return
		}
		for sent := ""; ; {
			began := time.Now()
			u, err := read(r.Context())
			if err != nil {
				_ = c.explain(r, err) // The browser will connect again.
				return
			}
			// However large the page, a stream is idle four fifths of the time.
			paused := time.After(max(minInterval, 4*time.Since(began)))
			if u.html != "" && u.html != sent {
				if sent = u.html; send(w, u) != nil {
					return
				}
			}
			if !c.await(r.Context(), w, u) || !c.await(r.Context(), w, update{due: paused}) {
				return
			}
		}
	}
}

// await waits for a reason to read again, and reports false if the stream is to end instead.
func (c *Console) await(ctx context.Context, w http.ResponseWriter, u update) bool {
	for {
		select {
		case <-u.posted:
		case <-u.stepped:
		case <-u.live:
		case <-u.due:
		case <-time.After(aliveInterval):
			if signal(w, "alive") != nil {
				return false
			}
			continue
		case <-ctx.Done():
			return false
		case <-c.Closing:
			return false
		}
		return true
	}
}

func send(w http.ResponseWriter, u update) error {
	var data strings.Builder
	line := json.NewEncoder(&data) // As a JSON string, the markup is one line.
	line.SetEscapeHTML(false)
	if err := line.Encode(u.html); err != nil {
		return err
	}
	return write(w, fmt.Sprintf("id: %d\ndata: %s\n", u.cursor, &data))
}

// signal sends an event that has only a name.
func signal(w http.ResponseWriter, name string) error {
	return write(w, "event: "+name+"\ndata\n\n")
}

func write(w http.ResponseWriter, event string) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // Without one, TCP ends a dead connection.
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := io.WriteString(w, event); err != nil {
		return err
	}
	return control.Flush()
}
