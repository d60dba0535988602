package api

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

type livePost struct {
	// Kind is "status" or "preview".
	Kind       string             `json:"kind"`
	Text       string             `json:"text"`
	ThreadID   adapters.ThreadID  `json:"threadId"`
	Agent      agents.Name        `json:"agent"`
	Endpoint   string             `json:"endpoint"`
	Engagement event.EngagementID `json:"engagement"`
}

// listLive gives a sandbox venue's live posts. With wait, it answers once they differ from the version after.
func (a *API) listLive(w http.ResponseWriter, r *http.Request) error {
	venue, err := a.sandboxVenue(r)
	if err != nil {
		return err
	}
	var page struct {
		Posts   []livePost `json:"posts"`
		Version string     `json:"version"`
	}
	err = a.await(r, func() <-chan struct{} { return a.Live.Changed.Changed(string(venue.ID)) }, func() (bool, error) {
		page.Posts = []livePost{}
		for _, p := range a.Live.In(string(venue.ID)) {
			kind := "preview"
			if p.Status {
				kind = "status"
			}
			page.Posts = append(page.Posts, livePost{kind, p.Text, p.Thread, p.Agent, p.Endpoint, p.Engagement})
		}
		page.Version = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, page.Posts)))
		return page.Version != r.URL.Query().Get("after"), nil
	})
	if err == nil {
		Reply(w, http.StatusOK, page)
	}
	return err
}
