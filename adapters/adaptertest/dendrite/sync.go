package dendrite

import (
	"context"
	"net/http"
	"slices"

	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// syncs is what the proxy knows of a bot's requests to /sync.
type syncs struct {
	// open are the requests that wait for live traffic.
	open []*context.CancelFunc
	// cutNext drops the next one, if a disconnection came between two.
	cutNext bool
	// rewind, if set, replaces the next one's position.
	rewind  string
	batches []batch
}

// batch is an answer with events. The bot has passed it once it asks for what follows.
type batch struct {
	since, next string
	events      []id.EventID
	passed      bool
}

func (y *syncs) cut() {
	for _, cancel := range y.open {
		(*cancel)()
	}
	y.open, y.cutNext = nil, len(y.open) == 0
}

func (s *Server) sync(r *http.Request, bot *account) *answer {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r = r.Clone(ctx)
	y, query := &bot.syncs, r.URL.Query()

	unlock := s.lock()
	for i, b := range y.batches {
		y.batches[i].passed = b.passed || b.next == query.Get("since")
	}
	if wait := query.Get("timeout"); query.Get("since") != "" && wait != "" && wait != "0" {
		if y.open = append(y.open, &cancel); y.cutNext {
			y.cut()
		} else if y.rewind != "" {
			query.Set("since", y.rewind)
			r.URL.RawQuery, y.rewind = query.Encode(), ""
		}
	}
	unlock()

	a := s.pass(r)
	var got struct {
		Next  string `json:"next_batch"`
		Rooms struct {
			Join map[id.RoomID]struct {
				Timeline struct {
					Events []struct {
						ID id.EventID `json:"event_id"`
					}
				}
			}
		}
	}
	a.decode(&got)
	b := batch{since: query.Get("since"), next: got.Next}
	for _, joined := range got.Rooms.Join {
		for _, e := range joined.Timeline.Events {
			b.events = append(b.events, e.ID)
		}
	}
	defer s.lock()()
	if y.open = slices.DeleteFunc(y.open, func(c *context.CancelFunc) bool { return c == &cancel }); ctx.Err() != nil {
		return nil
	}
	if len(b.events) > 0 {
		y.batches = append(y.batches, b)
	}
	return a
}

// Connected reports whether a request of the bot's waits for live traffic.
func (s *Server) Connected(b chattest.Bot) bool {
	a := s.account(b.ID)
	return read(s, func() bool { return len(a.syncs.open) > 0 })
}

// Disconnect implements chattest.Platform.
func (s *Server) Disconnect(b chattest.Bot) {
	a := s.account(b.ID)
	defer s.lock()()
	a.syncs.cut()
}

// Passed reports whether a sync has given a bot a message, and the bot has asked for what follows.
func (s *Server) Passed(b chattest.Bot, message adapters.MessageID) bool {
	a := s.account(b.ID)
	return read(s, func() bool {
		return slices.ContainsFunc(a.syncs.batches, func(b batch) bool { return b.passed && slices.Contains(b.events, id.EventID(message)) })
	})
}

// Repeat moves the next sync of each bot that was given a message back to before it.
func (s *Server) Repeat(_ adapters.SceneID, message adapters.MessageID) {
	defer s.lock()()
	for _, a := range s.accounts {
		if i := slices.IndexFunc(a.syncs.batches, func(b batch) bool { return slices.Contains(b.events, id.EventID(message)) }); i >= 0 {
			a.syncs.rewind = a.syncs.batches[i].since
		}
	}
}
