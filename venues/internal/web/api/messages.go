package api

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const messagesPerPage = 500

type message struct {
	Cursor      int64              `json:"cursor"`
	ID          adapters.MessageID `json:"id"`
	At          time.Time          `json:"at"`
	Text        string             `json:"text"`
	ThreadID    adapters.ThreadID  `json:"threadId"`
	Attachments []attachment       `json:"attachments"`

	User    adapters.UserID    `json:"user,omitempty"`
	ReplyTo adapters.MessageID `json:"replyTo,omitempty"`
	Edited  bool               `json:"edited,omitzero"`
	Deleted bool               `json:"deleted,omitzero"`
	// Rule says who got a person's message, or why nobody did.
	Rule string `json:"rule,omitempty"`

	Agent      agents.Name        `json:"agent,omitempty"`
	Endpoint   string             `json:"endpoint,omitempty"`
	Engagement event.EngagementID `json:"engagement,omitempty"`
	Question   event.QuestionID   `json:"question,omitempty"`
	// To is set on a notice that is only for that admin.
	To adapters.UserID `json:"to,omitempty"`
}

type attachment struct {
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	// URL is a path on this gateway, or the address that a tool gave. It is empty if only the name is known.
	URL string `json:"url"`
}

func (a *API) listMessages(w http.ResponseWriter, r *http.Request) error {
	venue, err := a.sandboxVenue(r)
	if err != nil {
		return err
	}
	var after int64
	if r.URL.Query().Get("after") == "now" {
		after, err = a.Store.LastSeq(r.Context(), string(venue.ID))
	} else {
		after, err = number(r, "after", 0)
	}
	if err != nil {
		return err
	}
	var stored []*store.Message
	err = a.await(r, func() <-chan struct{} { return a.Posted.Changed(string(venue.ID)) }, func() (satisfied bool, err error) {
		stored, err = a.Store.TranscriptCached(r.Context(), string(venue.ID), after, messagesPerPage)
		if len(stored) > 0 {
			after = stored[len(stored)-1].Seq
		}
		stored = slices.DeleteFunc(stored, func(m *store.Message) bool { return m.Status }) // Whether there is one depends only on time.
		return len(stored) > 0, err
	})
	if err != nil {
		return err
	}

	page := struct {
		Messages []message `json:"messages"`
		// Cursor is the next request's after.
		Cursor int64 `json:"cursor"`
	}{[]message{}, after}
	for _, m := range stored {
		page.Messages = append(page.Messages, messageOf(*m))
	}
	Reply(w, http.StatusOK, page)
	return nil
}

func messageOf(m store.Message) message {
	shown := message{
		Cursor: m.Seq, ID: m.ID, At: m.At, Text: m.Text, ThreadID: m.Location.Thread, Attachments: []attachment{},
		ReplyTo: m.ReplyTo, Rule: m.Rule, Agent: m.Agent, Endpoint: m.Endpoint, Engagement: m.Engagement, Question: m.Question, To: m.To,
		Edited: !m.EditedAt.IsZero(), Deleted: m.Deleted,
	}
	if m.From != nil {
		shown.User = m.From.ID
	}
	for _, file := range m.Attachments {
		shown.Attachments = append(shown.Attachments, attachment{file.Name, file.MediaType, AttachmentURL(file)})
	}
	return shown
}

// AttachmentURL is the route of a stored file, or the address that a tool gave.
func AttachmentURL(file event.Attachment) string {
	if file.Blob == "" {
		return file.URL
	}
	return "/api/attachments/" + string(file.Blob) + "/" + url.PathEscape(file.Name)
}

var blobID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// serveAttachment serves a stored file as a download that can run nothing on this origin.
func (a *API) serveAttachment(w http.ResponseWriter, r *http.Request) error {
	id, name := r.PathValue("id"), r.PathValue("name")
	missing := refuse(http.StatusNotFound, "there is no such attachment; retention may have taken it")
	if !blobID.MatchString(id) {
		return missing
	}
	data, err := a.Store.Blob(r.Context(), event.BlobID(id))
	if errors.Is(err, store.ErrNotFound) {
		return missing
	}
	if err != nil {
		return err
	}
	// The type comes from the bytes, which are never taken for a script, whatever the name says.
	w.Header().Set("Content-Type", http.DetectContentType(data))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	return nil
}
