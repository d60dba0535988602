package fakediscord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const nonceTTL = 2 * time.Minute

type nonceKey struct {
	author *account
	nonce  string
}

// postBody is a new message, from a bot or a webhook.
type postBody struct {
	Content         string `json:"content"`
	AllowedMentions *struct {
		Parse []string `json:"parse"`
		Users []string `json:"users"`
		Roles []string `json:"roles"`
	} `json:"allowed_mentions"`
	Attachments  []json.RawMessage `json:"attachments"`
	Components   []component       `json:"components"`
	Nonce        string            `json:"nonce"`
	EnforceNonce bool              `json:"enforce_nonce"`
	Username     string            `json:"username"`
	AvatarURL    string            `json:"avatar_url"`
}

func (c *channel) rightToPost() Permission {
	if c.parent != nil {
		return SendInThreads
	}
	return SendMessages
}

func (s *Server) createMessage(c *call, in *channel) response {
	var body postBody
	switch {
	case !in.allows(c.bot, in.rightToPost()) || len(c.files) > 0 && !in.allows(c.bot, AttachFiles):
		return missingPermissions
	case in.kind == directChannel && in.pair[0].refusesDirect:
		return refuse(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case json.Unmarshal(c.payload, &body) != nil || len(body.Nonce) > 25:
		return invalidBody
	}
	body.AvatarURL = ""
	return s.post(c, body, &message{channel: in, author: c.bot}, c.bot)
}

func (s *Server) inWebhook(handle func(*call, *webhook, *channel) response) func(*call) response {
	return func(c *call) response {
		hook := s.webhooks[c.id("webhook_id")]
		if hook == nil {
			return refuse(http.StatusNotFound, 10015, "Unknown Webhook")
		}
		if hook.token != c.PathValue("webhook_token") {
			return refuse(http.StatusUnauthorized, 50027, "Invalid Webhook Token")
		}
		in, query := hook.channel, c.URL.Query()
		if query.Has("thread_id") {
			if in = s.channels[parse(query.Get("thread_id"))]; in == nil || in.parent != hook.channel {
				return refuse(http.StatusBadRequest, 10003, "Unknown Channel")
			}
		}
		return handle(c, hook, in)
	}
}

func (s *Server) executeWebhook(c *call, hook *webhook, in *channel) response {
	var body postBody
	if json.Unmarshal(c.payload, &body) != nil || utf8.RuneCountInString(body.Username) > 80 || reservedName.MatchString(body.Username) {
		return invalidBody
	}
	if avatar, err := url.Parse(body.AvatarURL); body.AvatarURL != "" && (err != nil || !strings.HasPrefix(avatar.Scheme, "http")) {
		return invalidBody
	}
	body.Nonce = ""
	answer := s.post(c, body, &message{channel: in, author: hook.as(cmp.Or(body.Username, hook.name)), webhook: hook}, hook.creator)
	if answer.status == http.StatusOK && c.URL.Query().Get("wait") != "true" {
		return response{status: http.StatusNoContent}
	}
	return answer
}

// post checks a message, lets the test choose a failure, and stores it.
func (s *Server) post(c *call, body postBody, m *message, by *account) response {
	m.content = strings.TrimSpace(body.Content)
	buttons, valid := body.buttons()
	switch {
	case m.channel.kind == forumChannel:
		return notATextChannel
	case !valid || utf8.RuneCountInString(body.Content) > 2000 || len(c.files) > 10 || len(body.Attachments) > len(c.files):
		return invalidBody
	case m.content == "" && len(c.files) == 0:
		return emptyMessage
	case slices.ContainsFunc(c.files, func(f adapters.Upload) bool { return len(f.Data) > s.uploadLimit }):
		return tooLarge
	}
	post := chattest.Post{
		Location: m.channel.thread(), Bot: adapters.UserID(by.id.String()), Name: m.author.name, AvatarURL: body.AvatarURL,
		Text: m.content, Pings: body.pings(), Files: c.files, Buttons: buttons,
	}
	failure := s.injectedFailure(post)
	if failure.RetryAfter > 0 {
		return rateLimited(failure.RetryAfter)
	}
	if failure.Unavailable {
		return refuse(http.StatusServiceUnavailable, 0, "Service Unavailable")
	}

	key := nonceKey{by, body.Nonce}
	if earlier := s.nonces[key]; body.EnforceNonce && earlier != nil && s.now().Sub(earlier.id.time()) < nonceTTL {
		m = earlier
	} else {
		post.ID = s.publish(m, c.files)
		s.posts = append(s.posts, post)
		if body.Nonce != "" {
			s.nonces[key] = m
		}
	}
	if failure.LoseAnswer {
		return response{}
	}
	return ok(s.messageJSON(m, by, true))
}

// injectedFailure releases the lock while the test decides, and while the delay that it asks for passes.
func (s *Server) injectedFailure(post chattest.Post) chattest.Failure {
	decide := s.decide
	if decide == nil {
		return chattest.Failure{}
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	failure := decide(post)
	select {
	case <-time.After(failure.Delay):
	case <-s.ctx.Done():
	}
	return failure
}

// pings lists whom a post notifies. Without allowed_mentions, that is all whom it names.
func (b postBody) pings() (pings []string) {
	kinds, users, roles := []string{"users", "roles", "everyone"}, []string(nil), []string(nil)
	if allowed := b.AllowedMentions; allowed != nil {
		kinds, users, roles = allowed.Parse, allowed.Users, allowed.Roles
	}
	add := func(kind string, named []id, listed []string) {
		for _, each := range named {
			if slices.Contains(kinds, kind) || slices.Contains(listed, each.String()) {
				pings = append(pings, each.String())
			}
		}
	}
	add("users", marked(userMarkup, b.Content), users)
	add("roles", marked(roleMarkup, b.Content), roles)
	if slices.Contains(kinds, "everyone") && (strings.Contains(b.Content, "@everyone") || strings.Contains(b.Content, "@here")) {
		pings = append(pings, "everyone")
	}
	return pings
}
