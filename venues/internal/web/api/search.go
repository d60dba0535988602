package api

import (
	"net/http"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const defaultHits, maxHits = 10, 100

type foundLine struct {
	ID       adapters.MessageID `json:"id"`
	ThreadID adapters.ThreadID  `json:"threadId"`
	At       time.Time          `json:"at"`
	Author   string             `json:"author"`
	Text     string             `json:"text"`
}

type hit struct {
	foundLine
	Link   string      `json:"link"`
	Before []foundLine `json:"before"`
	After  []foundLine `json:"after"`
}

func foundLines(messages ...*store.Message) []foundLine {
	lines := make([]foundLine, len(messages))
	for i, m := range messages {
		_, name := search.Author(m)
		lines[i] = foundLine{m.ID, m.Location.Thread, m.WrittenAt(), name, m.Text}
	}
	return lines
}

// search finds what a request in the venue's own conversation would. A venue of direct chats has no such
// conversation, so it gives nothing unless it is in the sandbox and the query names a user.
func (a *API) search(w http.ResponseWriter, r *http.Request) error {
	v, query := a.Engine.Roster().ByID[r.PathValue("id")], r.URL.Query()
	if v == nil || len(v.Bots) == 0 {
		return refuse(http.StatusNotFound, "there is no venue %.64q", r.PathValue("id"))
	}
	limit, err := number(r, "limit", defaultHits)
	switch {
	case err != nil:
		return err
	case limit == 0:
		return refuse(http.StatusBadRequest, "limit must be at least 1")
	case strings.TrimSpace(query.Get("q")) == "":
		return refuse(http.StatusBadRequest, "q is required: the words to search for")
	}
	spot := history.Spot{Venue: v, Location: v.Location, Bot: v.Bots[0]}
	if v.Conversation.Platform == config.Sandbox {
		spot.Location = SandboxThread(v.Venue, query.Get("user"), "")
	}
	hits, incomplete, err := a.Engine.History.Search(r.Context(), spot, search.Query{Text: query.Get("q"), Limit: int(min(limit, maxHits))})
	if err != nil {
		return err
	}
	body := struct {
		Hits []hit `json:"hits"`
		// Incomplete is set while older messages are being indexed.
		Incomplete bool `json:"incomplete,omitzero"`
	}{[]hit{}, incomplete}
	for _, h := range hits {
		body.Hits = append(body.Hits, hit{foundLines(h.Message)[0], h.Link, foundLines(h.Before...), foundLines(h.After...)})
	}
	Reply(w, http.StatusOK, body)
	return nil
}
