package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// editMessage replaces the text of a person's message. Its files stay.
func (a *API) editMessage(w http.ResponseWriter, r *http.Request) error {
	var s postedMessage
	if err := decode(w, r, &s); err != nil {
		return err
	}
	if s.ID != "" || s.ThreadID != "" || s.ReplyTo != "" || len(s.Attachments) > 0 {
		return refuse(http.StatusBadRequest, `an edit takes only "user" and "text"`)
	}
	venue, old, err := a.ownMessage(r, s)
	if err != nil {
		return err
	}
	if old.Deleted {
		return refuse(http.StatusConflict, "that message has been deleted")
	}
	s.ID, s.ThreadID, s.ReplyTo = string(old.ID), string(old.Location.Thread), string(old.ReplyTo)
	if s.ThreadID == s.ID && venue.Conversation.ThreadID == "" { // It was written at the top level, and opened that thread.
		s.ThreadID = ""
	}
	m := s.message(venue)
	m.EditedAt = m.At
	for _, file := range old.Attachments {
		m.Files = append(m.Files, adapters.File{
			Name: file.Name, MediaType: file.MediaType, Size: file.Size,
			Fetch: func(ctx context.Context, _ int64) ([]byte, error) { return a.Store.Blob(ctx, file.Blob) },
		})
	}
	return changed(w, a.Intake.Update(r.Context(), adapters.Edited, m))
}

func (a *API) deleteMessage(w http.ResponseWriter, r *http.Request) error {
	s := postedMessage{User: r.URL.Query().Get("user"), Text: "-"}
	venue, old, err := a.ownMessage(r, s)
	if err != nil {
		return err
	}
	s.ID, s.ThreadID = string(old.ID), string(old.Location.Thread)
	return changed(w, a.Intake.Update(r.Context(), adapters.Deleted, s.message(venue)))
}

func changed(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// ownMessage returns the message that a route names, if s is valid and from its author.
func (a *API) ownMessage(r *http.Request, s postedMessage) (venue *config.Venue, m store.Message, err error) {
	if venue, err = a.sandboxVenue(r); err == nil {
		err = s.check(venue)
	}
	if err != nil {
		return nil, m, err
	}
	m, err = a.Store.Message(r.Context(), SandboxThread(venue, s.User, ""), adapters.MessageID(r.PathValue("message")))
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && m.Venue != string(venue.ID):
		err = refuse(http.StatusNotFound, "venue %q has no message %.128q", venue.ID, r.PathValue("message"))
	case err == nil && (m.From == nil || m.From.ID != adapters.UserID(s.User)):
		err = refuse(http.StatusForbidden, "only its author can change a message")
	}
	return venue, m, err
}
