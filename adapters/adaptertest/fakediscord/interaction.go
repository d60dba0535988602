package fakediscord

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Types of interaction.
const (
	commandInteraction = 2
	buttonInteraction  = 3
)

const ephemeral = 1 << 6

type interaction struct {
	chattest.Response
	id   id
	kind int
	bot  *account
	in   *channel
	at   time.Time
}

// Click implements chattest.Platform.
func (s *Server) Click(person adapters.UserID, post chattest.Post, label string) func() chattest.Response {
	defer s.change()()
	button, found := post.Button(label)
	if !found {
		panic(fmt.Sprintf("fakediscord: %+v has no button %q", post, label))
	}
	return s.interact(buttonInteraction, person, s.account(post.Bot), post.Location, object{"component_type": 2, "custom_id": button.Value})
}

// Command implements chattest.Platform. The bot must have registered the command, with that subcommand.
func (s *Server) Command(person adapters.UserID, bot chattest.Bot, in adapters.Location, text string) func() chattest.Response {
	defer s.change()()
	if !slices.ContainsFunc(s.account(bot.ID).commands[adapters.SlashCommand].Options, func(o command) bool { return o.Name == text }) {
		panic("fakediscord: the bot has not registered the subcommand " + text)
	}
	data := object{"id": s.newID(), "type": 1, "name": adapters.SlashCommand, "options": []object{{"type": 1, "name": text, "options": []object{}}}}
	return s.interact(commandInteraction, person, s.account(bot.ID), in, data)
}

// HasCommand reports whether a bot has registered the slash command.
func (s *Server) HasCommand(bot chattest.Bot) bool {
	defer s.look()()
	return s.account(bot.ID).commands[adapters.SlashCommand].Name != ""
}

func (s *Server) interact(kind int, person adapters.UserID, bot *account, at adapters.Location, data object) func() chattest.Response {
	in, token := &interaction{id: s.newID(), kind: kind, bot: bot, in: s.channelOf(at), at: time.Now()}, rand.Text()
	s.interactions[token] = in
	event := object{"id": in.id, "application_id": bot.id, "type": kind, "token": token, "version": 1, "channel_id": in.in.id, "data": data}
	if user := userJSON(s.account(person)); in.in.kind == directChannel {
		event["user"] = user
	} else {
		member := memberJSON(s.account(person))
		member["user"], event["member"], event["guild_id"] = user, member, s.guild
	}
	for _, se := range bot.sessions {
		se.dispatch("INTERACTION_CREATE", event)
	}
	return func() chattest.Response {
		defer s.look()()
		return chattest.Response{Acknowledged: in.Acknowledged, Replies: slices.Clone(in.Replies)}
	}
}

// acknowledge takes only the deferred responses, and a command's only if it is private.
func (s *Server) acknowledge(c *call) response {
	var body struct {
		Type int
		Data struct{ Flags int }
	}
	switch in := s.interactions[c.PathValue("interaction_token")]; {
	case in == nil || in.id != c.id("interaction_id") || !in.Acknowledged && time.Since(in.at) > chattest.AckWithin:
		return refuse(http.StatusNotFound, 10062, "Unknown interaction")
	case in.Acknowledged:
		return refuse(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case json.Unmarshal(c.payload, &body) != nil,
		in.kind == buttonInteraction && body.Type != 6, in.kind == commandInteraction && (body.Type != 5 || body.Data.Flags != ephemeral):
		return invalidBody
	default:
		in.Acknowledged = true
		return response{status: http.StatusNoContent}
	}
}

// orReply serves a request with an interaction's token as a private reply, and any other with handle.
func (s *Server) orReply(handle func(*call) response) func(*call) response {
	return func(c *call) response {
		var body struct {
			postBody
			Flags int
		}
		in := s.interactions[c.PathValue("webhook_token")]
		switch original := c.PathValue("message_id") == "@original"; {
		case in == nil:
			return handle(c)
		case !in.Acknowledged || in.bot.id != c.id("webhook_id"):
			return refuse(http.StatusNotFound, 10015, "Unknown Webhook")
		case json.Unmarshal(c.payload, &body) != nil || utf8.RuneCountInString(body.Content) > 2000 || len(body.pings()) > 0,
			original && in.kind != commandInteraction, !original && body.Flags != ephemeral:
			return invalidBody
		case strings.TrimSpace(body.Content) == "":
			return emptyMessage
		}
		in.Replies = append(in.Replies, body.Content)
		return ok(s.messageJSON(&message{id: s.newID(), channel: in.in, author: in.bot, content: body.Content}, in.bot, true))
	}
}

type command struct {
	Type        int       `json:"type"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Options     []command `json:"options,omitempty"`
}

func (c command) isValid() bool {
	return c.Type == 1 && within(c.Name, 32) && c.Name == strings.ToLower(c.Name) && within(c.Description, 100) &&
		!slices.ContainsFunc(c.Options, func(o command) bool { return !o.isValid() })
}

func within(text string, most int) bool { return text != "" && utf8.RuneCountInString(text) <= most }

func commandJSON(bot *account, c command) object {
	return object{
		"id": bot.id + 1, "application_id": bot.id, "version": bot.id + 2, "default_member_permissions": nil,
		"type": c.Type, "name": c.Name, "description": c.Description, "options": append([]command{}, c.Options...),
	}
}

func (s *Server) putCommand(c *call) response {
	var body command
	if c.id("application_id") != c.bot.id {
		return missingAccess
	} else if json.Unmarshal(c.payload, &body) != nil || !body.isValid() {
		return invalidBody
	}
	c.bot.commands[body.Name] = body
	return ok(commandJSON(c.bot, body))
}

func (s *Server) getCommands(c *call) response {
	all := []object{}
	for _, each := range c.bot.commands {
		all = append(all, commandJSON(c.bot, each))
	}
	return ok(all)
}

type component struct {
	Type, Style int
	Label       string
	CustomID    string `json:"custom_id"`
	Components  []component
}

// buttons returns those of a body's rows, and whether Discord takes them.
func (b postBody) buttons() (buttons []adapters.Button, valid bool) {
	styles := map[int]adapters.ButtonStyle{1: adapters.Primary, 2: "", 4: adapters.Danger}
	valid = len(b.Components) <= 5
	for _, row := range b.Components {
		valid = valid && row.Type == 1 && len(row.Components) > 0 && len(row.Components) <= 5
		for _, c := range row.Components {
			style, known := styles[c.Style]
			valid = valid && c.Type == 2 && known && within(c.Label, 80) && within(c.CustomID, 100) &&
				!slices.ContainsFunc(buttons, func(other adapters.Button) bool { return other.Value == c.CustomID })
			buttons = append(buttons, adapters.Button{Label: c.Label, Value: c.CustomID, Style: style})
		}
	}
	return buttons, valid
}

// EditsRefused implements chattest.Platform.
func (s *Server) EditsRefused() int {
	defer s.look()()
	return s.editsRefused
}

// limitEdits counts an edit, and returns how long it is too early, if it is. A bot has a limit in each
// channel or thread, and a webhook one for all.
func (s *Server) limitEdits(m *message) time.Duration {
	key := [2]id{m.author.id, m.channel.id}
	if m.webhook != nil {
		key = [2]id{m.webhook.id}
	}
	s.edits[key] = cmp.Or(s.edits[key], new(chattest.Window))
	wait := s.edits[key].Take(5, 5*time.Second)
	if wait > 0 {
		s.editsRefused++
	}
	return wait
}
