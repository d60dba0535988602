package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/roster"
)

const (
	maxBodyBytes = 1 << 20
	maxTextBytes = 64 << 10
	maxIDBytes   = 128
)

// postedMessage is a person's message to a sandbox venue.
type postedMessage struct {
	User        string `json:"user"`
	Text        string `json:"text"`
	ID          string `json:"id"`
	ThreadID    string `json:"threadId"`
	ReplyTo     string `json:"replyTo"`
	Attachments []struct {
		Name      string `json:"name"`
		MediaType string `json:"mediaType"`
		// Data is in base64.
		Data []byte `json:"data"`
	} `json:"attachments"`
}

func (a *API) postMessage(w http.ResponseWriter, r *http.Request) error {
	venue, err := a.sandboxVenue(r)
	if err != nil {
		return err
	}
	var s postedMessage
	if err := decode(w, r, &s); err != nil {
		return err
	}
	if err := s.check(venue); err != nil {
		return err
	}
	in := s.message(venue)
	engagements, err := a.Intake.Receive(r.Context(), in)
	if err == nil {
		Reply(w, http.StatusAccepted, struct {
			ID          adapters.MessageID   `json:"id"`
			Engagements []event.EngagementID `json:"engagements"`
		}{in.ID, append([]event.EngagementID{}, engagements...)})
	}
	return err
}

func (a *API) sandboxVenue(r *http.Request) (*config.Venue, error) {
	venue := a.Engine.Settings().Venue(config.VenueID(r.PathValue("id")))
	switch {
	case venue == nil:
		return nil, refuse(http.StatusNotFound, "there is no venue %.64q", r.PathValue("id"))
	case venue.Conversation.Platform != config.Sandbox:
		return nil, refuse(http.StatusConflict, "venue %q is on %s; this route is only for the sandbox", venue.ID, venue.Conversation.Platform)
	default:
		return venue, nil
	}
}

func decode(w http.ResponseWriter, r *http.Request, into *postedMessage) error {
	body := json.NewDecoder(textunicode.UTF8BOM.NewDecoder().Reader(http.MaxBytesReader(w, r.Body, maxBodyBytes)))
	body.DisallowUnknownFields()
	err := body.Decode(into)
	if err == nil {
		if _, err = body.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		err = cmp.Or(err, errors.New("more follows the first value"))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the request body is over the limit of 1 MiB")
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return refuse(http.StatusBadRequest, "%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	return refuse(http.StatusBadRequest, `the body must be a JSON object with "user" and "text": %.200s`, strings.TrimPrefix(err.Error(), "json: "))
}

func (s postedMessage) check(venue *config.Venue) error {
	for _, id := range []struct{ name, value string }{{"user", s.User}, {"id", s.ID}, {"threadId", s.ThreadID}, {"replyTo", s.ReplyTo}} {
		if len(id.value) > maxIDBytes || strings.ContainsFunc(id.value, unicode.IsControl) {
			return refuse(http.StatusBadRequest, "%q must be at most %d bytes, with no control characters", id.name, maxIDBytes)
		}
	}
	switch bound := venue.Conversation.ThreadID; {
	case strings.TrimSpace(s.User) == "":
		return refuse(http.StatusBadRequest, `"user" is required`)
	case strings.TrimSpace(s.Text) == "" && len(s.Attachments) == 0:
		return refuse(http.StatusBadRequest, `"text" is required`)
	case len(s.Text) > maxTextBytes:
		return refuse(http.StatusRequestEntityTooLarge, "the text is over the limit of 64 KiB")
	case strings.HasPrefix(s.ID, delivery.SandboxPostPrefix):
		return refuse(http.StatusBadRequest, "an id that begins with %q is kept for the agents' posts", delivery.SandboxPostPrefix)
	case bound != "" && s.ThreadID != "" && s.ThreadID != bound:
		return refuse(http.StatusBadRequest, "venue %q is bound to the thread %q", venue.ID, bound)
	default:
		return nil
	}
}

// SandboxThread is where a person writes in a sandbox venue. An empty threadID is the venue's own.
func SandboxThread(venue *config.Venue, user, threadID string) adapters.Location {
	scene := venue.Conversation.SceneID
	if scene == config.AnyScene {
		scene = string(roster.SandboxDirectChat(venue.ID, user))
	}
	thread := cmp.Or(threadID, venue.Conversation.ThreadID)
	return adapters.Location{Platform: string(config.Sandbox), Scene: adapters.SceneID(scene), Thread: adapters.ThreadID(thread)}
}

func (s postedMessage) message(venue *config.Venue) intake.Message {
	entry, _ := venue.Member(venue.Entry)
	in := intake.Message{Bot: entry.BotEndpoint, Message: adapters.Message{
		ID:       adapters.MessageID(cmp.Or(s.ID, strings.ToLower(rand.Text()))),
		Location: SandboxThread(venue, s.User, s.ThreadID),
		Private:  venue.Conversation.SceneType == config.Private,
		At:       time.Now(),
		Author:   adapters.Person{ID: adapters.UserID(s.User), Name: s.User},
		Text:     s.Text,
		ReplyTo:  adapters.MessageID(s.ReplyTo),
	}}
	for _, file := range s.Attachments {
		in.Files = append(in.Files, adapters.File{
			Name: file.Name, MediaType: file.MediaType, Size: int64(len(file.Data)),
			Fetch: func(context.Context, int64) ([]byte, error) { return file.Data, nil },
		})
	}
	return in
}
