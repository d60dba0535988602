package fakeslack

import (
	"cmp"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const connectionsOpen = "apps.connections.open"

type request struct {
	url.Values
	app *app
}

func (r request) flag(name string) bool { return r.Get(name) == "1" || r.Get(name) == "true" }

// reply holds the fields of every method's answer.
type reply struct {
	OK     bool   `json:"ok"`
	Error  string `json:"error,omitempty"`
	Needed string `json:"needed,omitempty"`

	URL       string          `json:"url,omitempty"`
	TeamID    string          `json:"team_id,omitempty"`
	UserID    adapters.UserID `json:"user_id,omitempty"`
	BotID     string          `json:"bot_id,omitempty"`
	User      any             `json:"user,omitempty"`    // A name or a wireUser.
	Channel   any             `json:"channel,omitempty"` // An id or a wireChannel.
	TS        string          `json:"ts,omitempty"`
	Message   *wireMessage    `json:"message,omitempty"`
	Messages  []wireMessage   `json:"messages,omitzero"`
	HasMore   bool            `json:"has_more,omitempty"`
	Paging    paging          `json:"response_metadata,omitzero"`
	UploadURL string          `json:"upload_url,omitempty"`
	FileID    string          `json:"file_id,omitempty"`
	File      *wireFile       `json:"file,omitempty"`
	Files     []wireFile      `json:"files,omitempty"`

	retryAfter time.Duration
}

func missingScope(scope string) reply { return reply{Error: "missing_scope", Needed: scope} }

// method is run under the Server's lock. One that posts has a draft: the message that it would store.
type method struct {
	scope string
	run   func(*Server, request) reply
	draft func(*Server, request) (*message, reply)
}

var methods = map[string]method{
	connectionsOpen:                {run: (*Server).connectionsOpen},
	"auth.test":                    {run: (*Server).authTest},
	"users.info":                   {run: (*Server).usersInfo, scope: "users:read"},
	"conversations.info":           {run: (*Server).conversationsInfo},
	"conversations.open":           {run: (*Server).conversationsOpen, scope: "im:write"},
	"conversations.history":        {run: (*Server).history},
	"conversations.replies":        {run: (*Server).replies},
	"chat.postMessage":             {run: (*Server).postMessage, scope: "chat:write", draft: (*Server).draftMessage},
	"chat.update":                  {run: (*Server).updateMessage, scope: "chat:write"},
	"chat.delete":                  {run: (*Server).deleteMessage, scope: "chat:write"},
	"reactions.add":                {run: (*Server).addReaction, scope: "reactions:write"},
	"reactions.remove":             {run: (*Server).removeReaction, scope: "reactions:write"},
	"files.getUploadURLExternal":   {run: (*Server).getUploadURL, scope: "files:write"},
	"files.completeUploadExternal": {run: (*Server).completeUpload, scope: "files:write", draft: (*Server).draftShare},
	"files.info":                   {run: (*Server).filesInfo, scope: "files:read"},
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil { // The client vanished, or sent no form.
		writeReply(w, reply{Error: "invalid_form_data"})
		return
	}
	name := r.PathValue("method")
	req := request{Values: r.Form}
	post, refusal := s.authorize(name, cmp.Or(bearer(r), r.PostForm.Get("token")), &req)
	if refusal.Error != "" {
		writeReply(w, refusal)
		return
	}
	failure := s.injectedFailure(Call{Bot: req.app.ID, Method: name, Form: r.Form}, post)
	if failure.refuses(w) {
		return
	}
	unlock := s.write()
	w.Header().Set("X-OAuth-Scopes", strings.Join(req.app.scopes, ","))
	answer := methods[name].run(s, req)
	data := answer.marshal()
	unlock()
	if failure.LoseAnswer {
		failure.lose(w)
		return
	}
	if answer.retryAfter > 0 {
		writeRateLimit(w, answer.retryAfter)
		return
	}
	writeJSON(w, data)
}

// authorize fills in the request's app, and returns the post that the call would make, if any.
func (s *Server) authorize(name, token string, r *request) (*chattest.Post, reply) {
	defer s.read()()
	m, known := methods[name]
	r.app = s.owner(token)
	switch {
	case !known:
		return nil, reply{Error: "unknown_method"}
	case token == "":
		return nil, reply{Error: "not_authed"}
	case r.app == nil:
		return nil, reply{Error: "invalid_auth"}
	case r.app.revoked:
		return nil, reply{Error: "token_revoked"}
	case (token == r.app.AppToken) != (name == connectionsOpen):
		return nil, reply{Error: "not_allowed_token_type"}
	case m.scope != "" && !r.app.has(m.scope):
		return nil, missingScope(m.scope)
	case m.draft != nil:
		if draft, _ := m.draft(s, *r); draft != nil {
			return new(draft.post()), reply{}
		}
	}
	return nil, reply{}
}

func (s *Server) owner(token string) *app {
	for _, a := range s.apps {
		if token == a.Token || token == a.AppToken {
			return a
		}
	}
	return nil
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// refuses answers for a failure that keeps the call from taking effect.
func (f Failure) refuses(w http.ResponseWriter) bool {
	switch {
	case f.RetryAfter > 0:
		writeRateLimit(w, f.RetryAfter)
	case f.Unavailable:
		http.Error(w, "<html>Something went wrong</html>", http.StatusServiceUnavailable)
	case f.Status != 0:
		w.WriteHeader(f.Status)
		_, _ = io.WriteString(w, f.Body)
	case f.Code != "" && !f.LoseAnswer:
		writeReply(w, reply{Error: f.Code})
	default:
		return false
	}
	return true
}

func (f Failure) lose(w http.ResponseWriter) {
	if f.Code == "" {
		panic(http.ErrAbortHandler)
	}
	writeReply(w, reply{Error: f.Code})
}

func (r reply) marshal() []byte {
	r.OK = r.Error == ""
	return marshal(r)
}

func writeReply(w http.ResponseWriter, r reply) { writeJSON(w, r.marshal()) }

func writeJSON(w http.ResponseWriter, data []byte) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = w.Write(data)
}

func writeRateLimit(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	w.WriteHeader(http.StatusTooManyRequests)
	writeReply(w, reply{Error: "ratelimited"})
}
