package fakediscord

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const maxWebhooks = 15

var reservedName = regexp.MustCompile(`(?i)clyde|discord|^everyone$|^here$`)

func (s *Server) socketURL(path string) string {
	return "ws" + strings.TrimPrefix(s.api.URL, "http") + path
}

func (s *Server) getGateway(c *call) response {
	return ok(object{"url": s.socketURL("/gateway"), "shards": 1, "session_start_limit": object{
		"total": dailyLogins, "remaining": c.bot.loginsLeft, "reset_after": time.Hour.Milliseconds(), "max_concurrency": 1,
	}})
}

func (s *Server) getSelf(c *call) response {
	self := userJSON(c.bot)
	self["mfa_enabled"], self["locale"] = false, "en-US"
	return ok(self)
}

func (s *Server) openDirectChat(c *call) response {
	var body struct {
		Recipient string `json:"recipient_id"`
	}
	if json.Unmarshal(c.payload, &body) != nil {
		return invalidBody
	}
	person := s.accounts[parse(body.Recipient)]
	if person == nil || person.bot {
		return refuse(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return ok(s.channelJSON(s.directChat(person, c.bot)))
}

func (s *Server) getApplication(c *call) response { return ok(applicationJSON(c.bot)) }

func (s *Server) inGuild(handle func(*call) response) func(*call) response {
	return func(c *call) response {
		if c.id("guild_id") != s.guild {
			return unknownGuild
		}
		return handle(c)
	}
}

func (s *Server) getRoles(*call) response { return ok(list(s.roles, roleJSON)) }

func (s *Server) getChannels(*call) response { return ok(s.channelsJSON(textChannel, forumChannel)) }

func (s *Server) getActiveThreads(*call) response {
	return ok(object{"threads": s.channelsJSON(publicThread), "members": []object{}, "has_more": false})
}

func (s *Server) getArchivedThreads(c *call, in *channel) response {
	switch {
	case in.kind == directChannel || in.parent != nil:
		return wrongChannelType
	case !in.allows(c.bot, ReadHistory):
		return missingAccess
	}
	threads := []object{}
	for _, thread := range s.channels {
		if thread.parent == in && thread.archived {
			threads = append(threads, s.channelJSON(thread))
		}
	}
	return ok(object{"threads": threads, "members": []object{}, "has_more": false})
}

func (s *Server) getMember(c *call) response {
	a := s.accounts[c.id("user_id")]
	if a == nil || a.left {
		return refuse(http.StatusNotFound, 10007, "Unknown Member")
	}
	member := memberJSON(a)
	member["user"] = userJSON(a)
	return ok(member)
}

type channelHandler func(*call, *channel) response

func (s *Server) inChannel(handle channelHandler) func(*call) response {
	return func(c *call) response {
		in := s.channels[c.id("channel_id")]
		if in == nil {
			return unknownChannel
		}
		if !in.allows(c.bot, ViewChannel) {
			return missingAccess
		}
		return handle(c, in)
	}
}

func (s *Server) getChannel(_ *call, in *channel) response { return ok(s.channelJSON(in)) }

func (s *Server) getHistory(c *call, in *channel) response {
	query := c.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	switch {
	case err != nil || limit < 1 || limit > 100 || query.Has("around") || query.Has("before") && query.Has("after"):
		return invalidBody
	case in.kind == forumChannel:
		return notATextChannel
	case !in.allows(c.bot, ReadHistory):
		return ok([]object{})
	}
	from, to := max(0, len(in.messages)-limit), len(in.messages)
	if query.Has("before") {
		to, _ = in.search(parse(query.Get("before")))
		from = max(0, to-limit)
	} else if query.Has("after") {
		from, _ = in.search(parse(query.Get("after")) + 1)
		to = min(to, from+limit)
	}
	page := list(in.messages[from:to], func(m *message) object { return s.messageJSON(m, c.bot, !c.bot.lacksIntent) })
	slices.Reverse(page)
	return ok(page)
}

func (s *Server) getMessage(c *call, in *channel) response {
	if !in.allows(c.bot, ReadHistory) {
		return missingAccess
	}
	m := in.message(c.id("message_id"))
	if m == nil {
		return unknownMessage
	}
	return ok(s.messageJSON(m, c.bot, !c.bot.lacksIntent))
}

func (s *Server) showTyping(c *call, in *channel) response {
	if !in.allows(c.bot, in.rightToPost()) {
		return missingPermissions
	}
	in.typed = true
	return response{status: http.StatusNoContent}
}

// name returns the payload's name, or nothing unless it has from one to limit code points.
func (c *call) name(limit int) string {
	var named struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(c.payload, &named) != nil || utf8.RuneCountInString(named.Name) > limit {
		return ""
	}
	return strings.TrimSpace(named.Name)
}

func (s *Server) createThread(c *call, in *channel) response {
	root, name := in.message(c.id("message_id")), c.name(100)
	switch {
	case in.kind != textChannel:
		return wrongChannelType
	case !in.allows(c.bot, CreateThreads):
		return missingPermissions
	case name == "":
		return invalidBody
	case root == nil:
		return unknownMessage
	case s.threadWait > 0:
		return rateLimited(s.threadWait)
	case root.thread != nil:
		return refuse(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	return response{http.StatusCreated, s.channelJSON(s.startThread(root, name, c.bot))}
}

func managingWebhooks(handle channelHandler) channelHandler {
	return func(c *call, in *channel) response {
		switch {
		case in.kind == directChannel:
			return notInDirectChat
		case in.parent != nil:
			return wrongChannelType
		case !in.allows(c.bot, ManageWebhooks):
			return missingPermissions
		}
		return handle(c, in)
	}
}

func (s *Server) getWebhooks(c *call, in *channel) response {
	return ok(list(s.webhooksIn(in), func(w *webhook) object { return s.webhookJSON(w, c.bot) }))
}

func (s *Server) createWebhook(c *call, in *channel) response {
	name := c.name(80)
	if name == "" || reservedName.MatchString(name) {
		return invalidBody
	}
	if len(s.webhooksIn(in)) >= maxWebhooks {
		return refuse(http.StatusBadRequest, 30007, "Maximum number of webhooks reached (15)")
	}
	return ok(s.webhookJSON(s.addWebhook(name, in, c.bot), c.bot))
}

// serveFile is the attachments' host. It fails the test if it is ever sent a token.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.tb.Error("fakediscord: a token was sent to the attachments' host")
	}
	key, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/attachments/"), "/")
	s.mu.Lock()
	f, signature := s.files[parse(key)], fmt.Sprintf("%x", s.linkEpoch)
	s.mu.Unlock()
	if f == nil || r.URL.Query().Get("ex") != signature {
		http.Error(w, "This content is no longer available.", http.StatusNotFound)
		return
	}
	_, _ = w.Write(f.Data) // The client may be gone.
}
