package fakeslack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// interaction is a click or a slash command. Its id is its trigger_id, and ends its response_url.
type interaction struct {
	chattest.Response
	at       time.Time
	envelope *envelope
}

// Click implements chattest.Platform.
func (s *Server) Click(person adapters.UserID, post chattest.Post, label string) func() chattest.Response {
	defer s.write()()
	button, found := post.Button(label)
	if !found {
		panic(fmt.Sprintf("fakeslack: %+v has no button %q", post, label))
	}
	message := map[string]any{"ts": post.ID, "text": post.Text}
	if m := s.channels[post.Location.Scene].message(string(post.ID)); m != nil && m.ThreadTS != "" {
		message["thread_ts"] = m.ThreadTS
	}
	return s.interact(s.users[post.Bot].app, "interactive", map[string]any{
		"type": "block_actions", "user": map[string]any{"id": person, "username": "handle"}, "channel": map[string]any{"id": post.Location.Scene},
		"container": map[string]any{"type": "message", "message_ts": post.ID}, "message": message,
		"actions": []map[string]any{{"type": "button", "action_id": button.Value, "value": button.Value, "action_ts": s.now()}},
	})
}

// Command implements chattest.Platform. Slack takes no slash command in a thread.
func (s *Server) Command(person adapters.UserID, bot chattest.Bot, in adapters.Location, text string) func() chattest.Response {
	defer s.write()()
	if in.Thread != "" || !s.app(bot).has("commands") {
		panic("fakeslack: a slash command needs the scope commands, and a top level")
	}
	return s.interact(s.app(bot), "slash_commands", map[string]any{
		"command": "/" + adapters.SlashCommand, "text": text, "user_id": person, "user_name": "handle", "channel_id": in.Scene,
	})
}

func (s *Server) interact(a *app, envelopeType string, payload map[string]any) func() chattest.Response {
	id, in := s.newID("trigger."), &interaction{at: time.Now()}
	payload["trigger_id"], payload["response_url"], s.interactions[id] = id, "http://"+s.host+"/respond/"+id, in
	if l := a.nextLink(); l != nil { // It is never sent again.
		in.envelope = &envelope{ID: s.newID("envelope-"), Type: envelopeType, Payload: marshal(payload), sentOn: l}
		l.send(marshal(in.envelope))
	}
	return func() chattest.Response {
		defer s.read()()
		return chattest.Response{Acknowledged: in.Acknowledged, Replies: slices.Clone(in.Replies)}
	}
}

func (s *Server) acknowledge(envelopeID string, on *link) {
	for _, in := range s.interactions {
		if e := in.envelope; e != nil && e.ID == envelopeID && e.sentOn == on && time.Since(in.at) <= chattest.AckWithin {
			in.Acknowledged = true
		}
	}
}

// serveResponse takes only private replies that leave the clicked message as it is.
func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Type     string `json:"response_type"`
		Replaces *bool  `json:"replace_original"`
		Text     string `json:"text"`
	}
	data, _ := io.ReadAll(r.Body) // One that is cut short is no JSON.
	defer s.write()()
	switch in := s.interactions[r.PathValue("id")]; {
	case in == nil || len(in.Replies) == 5:
		http.Error(w, "used_url", http.StatusNotFound)
	case json.Unmarshal(data, &body) != nil || body.Text == "" || body.Type != "ephemeral" || body.Replaces == nil || *body.Replaces:
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	default:
		in.Replies = append(in.Replies, body.Text)
	}
}

// readBlocks returns the buttons among a message's blocks, and whether its sections turn a bare @here into a ping.
func readBlocks(list string) (buttons []adapters.Button, pings, valid bool) {
	type text struct {
		Type, Text string
		Verbatim   bool
	}
	var blocks []struct {
		Type     string
		Text     text
		Elements []struct {
			Type, Value, Style string
			ActionID           string `json:"action_id"`
			Text               text
		}
	}
	within := func(text string, most int) bool { return text != "" && utf8.RuneCountInString(text) <= most }
	valid = list == "" || json.Unmarshal([]byte(list), &blocks) == nil && len(blocks) <= 50
	for _, b := range blocks {
		valid = valid && (b.Type == "section" && within(b.Text.Text, 3000) || b.Type == "actions" && len(b.Elements) > 0)
		pings = pings || !b.Text.Verbatim && barePing.MatchString(b.Text.Text)
		ids := map[string]bool{}
		for _, e := range b.Elements {
			valid = valid && e.Type == "button" && e.Text.Type == "plain_text" && within(e.Text.Text, 75) && within(e.Value, 2000) &&
				within(e.ActionID, 255) && !ids[e.ActionID] && slices.Contains([]string{"", "primary", "danger"}, e.Style)
			ids[e.ActionID], buttons = true, append(buttons, adapters.Button{Label: e.Text.Text, Value: e.Value, Style: adapters.ButtonStyle(e.Style)})
		}
	}
	return buttons, pings, valid
}

// EditsRefused implements chattest.Platform.
func (s *Server) EditsRefused() int {
	defer s.read()()
	return s.editsRefused
}

// limitEdits counts a call of a method of Tier 3, and returns how long it is too early, if it is.
func (s *Server) limitEdits(w *chattest.Window) time.Duration {
	wait := w.Take(50, time.Minute)
	if wait > 0 {
		s.editsRefused++
	}
	return wait
}
