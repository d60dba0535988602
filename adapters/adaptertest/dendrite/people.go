package dendrite

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Mention returns a link to the account. All else in an Input is plain text.
func (s *Server) Mention(user adapters.UserID) string {
	return fmt.Sprintf(`<a href="https://matrix.to/#/%s">%s</a>`, user, html.EscapeString(s.account(user).name))
}

var mentionLink = regexp.MustCompile(`<a href="https://matrix\.to/#/(@[^"]+)">([^<]*)</a>`)

func setText(c *event.MessageEventContent, markup string) {
	c.Body, c.Format, c.FormattedBody, c.Mentions = "", "", "", &event.Mentions{}
	links := mentionLink.FindAllStringSubmatch(markup, -1)
	for i, plain := range mentionLink.Split(markup, -1) {
		c.Body += plain
		c.FormattedBody += strings.ReplaceAll(html.EscapeString(plain), "\n", "<br>")
		if i < len(links) {
			c.Body += html.UnescapeString(links[i][2])
			c.FormattedBody += links[i][0]
			c.Format = event.FormatHTML
			c.Mentions.Add(id.UserID(links[i][1]))
		}
	}
	if c.Format == "" {
		c.FormattedBody = ""
	}
	c.Body = cmp.Or(c.Body, c.FileName)
}

// send sends a message, encrypted if the room is.
func (s *Server) send(in chattest.Input, c *event.MessageEventContent) adapters.MessageID {
	s.tb.Helper()
	a, r := s.account(in.From), s.room(in.Location.Scene)
	if root := id.EventID(in.Location.Thread); root != "" {
		c.GetRelatesTo().SetThread(root, root)
	}
	if in.ReplyTo != "" {
		c.GetRelatesTo().SetReplyTo(id.EventID(in.ReplyTo))
	}
	var options mautrix.ReqSendEvent
	if !in.At.IsZero() {
		options.Timestamp = in.At.UnixMilli()
	}
	kind, payload := event.EventMessage, any(c)
	if r.Encrypted {
		encrypted, err := a.device.encrypt(s.ctx, r.id, c)
		if !s.ok(err) {
			return ""
		}
		kind, payload = event.EventEncrypted, encrypted
	}
	sent, err := a.SendMessageEvent(s.ctx, r.id, kind, payload, options)
	eventID := s.settle(r, sent, err)
	defer s.lock()()
	s.said[eventID] = c
	s.timeline.author[eventID] = a.UserID
	return adapters.MessageID(eventID)
}

// Say sends each file as a message, the first with the text as its caption, and returns the first.
func (s *Server) Say(in chattest.Input) (first adapters.MessageID) {
	s.tb.Helper()
	for i := range max(len(in.Files), 1) {
		c := &event.MessageEventContent{}
		if c.MsgType = event.MsgText; i < len(in.Files) {
			s.attach(c, in, in.Files[i])
		}
		setText(c, in.Text)
		first, in.Text = cmp.Or(first, s.send(in, c)), ""
	}
	return first
}

func (s *Server) attach(c *event.MessageEventContent, in chattest.Input, f adapters.Upload) {
	s.tb.Helper()
	c.MsgType, c.FileName, c.Info = event.MsgFile, f.Name, &event.FileInfo{MimeType: f.MediaType, Size: len(f.Data)}
	if strings.HasPrefix(f.MediaType, "image/") {
		c.MsgType = event.MsgImage
	}
	url := &c.URL
	if s.room(in.Location.Scene).Encrypted {
		c.File = &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}
		url, f = &c.File.URL, adapters.Upload{MediaType: "application/octet-stream", Data: slices.Clone(f.Data)}
		c.File.EncryptInPlace(f.Data)
	}
	if uploaded, err := s.account(in.From).UploadBytesWithName(s.ctx, f.Data, f.MediaType, f.Name); s.ok(err) {
		*url = uploaded.ContentURI.CUString()
	}
}

// StartThread sends nothing: a thread begins with its first message.
func (s *Server) StartThread(scene adapters.SceneID, under adapters.MessageID) adapters.Location {
	return adapters.Location{Scene: scene, Thread: adapters.ThreadID(under)}
}

// Alert has another account quote the card's words in a notice, since Matrix has no cards.
func (s *Server) Alert(in adapters.Location, a chattest.Alert) adapters.MessageID {
	s.tb.Helper()
	c := &event.MessageEventContent{MsgType: event.MsgNotice}
	setText(c, adapters.WithQuotation("", fmt.Sprintf("%s\n%s\n%s: %s", a.Title, a.Text, a.Field, a.Value)))
	return s.send(chattest.Input{From: s.AddPerson(a.Bot).ID, Location: in}, c)
}

// copyOf returns a person's message without its relation, and its author.
func (s *Server) copyOf(message adapters.MessageID) (*event.MessageEventContent, adapters.UserID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := *s.said[id.EventID(message)]
	c.RelatesTo = nil
	return &c, adapters.UserID(s.timeline.author[id.EventID(message)])
}

// Forward sends the input's text, and then a copy that mentions nobody and does not name its author.
func (s *Server) Forward(in chattest.Input, _ adapters.SceneID, original adapters.MessageID) adapters.MessageID {
	s.tb.Helper()
	if in.Text != "" {
		s.Say(in)
	}
	c, _ := s.copyOf(original)
	c.Mentions = &event.Mentions{}
	return s.send(in, c)
}

// Edit implements chattest.Platform.
func (s *Server) Edit(scene adapters.SceneID, message adapters.MessageID, text string) {
	s.tb.Helper()
	c, author := s.copyOf(message)
	setText(c, text)
	c.SetEdit(id.EventID(message))
	s.send(chattest.Input{From: author, Location: adapters.Location{Scene: scene}}, c)
}

// Delete redacts a message.
func (s *Server) Delete(scene adapters.SceneID, message adapters.MessageID) {
	s.tb.Helper()
	r, target := s.room(scene), id.EventID(message)
	author := read(s, func() *account { return s.accounts[s.timeline.author[target]] })
	sent, err := author.RedactEvent(s.ctx, r.id, target)
	s.settle(r, sent, err)
	s.ok(poll(s.ctx, func() bool {
		e, err := r.owner.GetEvent(s.ctx, r.id, target)
		return err == nil && e.Unsigned.RedactedBecause != nil
	}))
	defer s.lock()()
	s.timeline.redact(target)
}

type reaction struct {
	by     adapters.UserID
	target adapters.MessageID
	key    string
}

// React implements chattest.Platform. Like Element's, its reactions are never encrypted.
func (s *Server) React(person adapters.UserID, scene adapters.SceneID, message adapters.MessageID, emoji string, add bool) {
	s.tb.Helper()
	a, r, which := s.account(person), s.room(scene), reaction{person, message, emoji}
	var now id.EventID
	if add {
		if emoji == adapters.ThumbsUp || emoji == adapters.ThumbsDown {
			emoji += "🏽"
		}
		sent, err := a.SendReaction(s.ctx, r.id, id.EventID(message), emoji)
		now = s.settle(r, sent, err)
	} else {
		sent, err := a.RedactEvent(s.ctx, r.id, read(s, func() id.EventID { return s.reactions[which] }))
		s.settle(r, sent, err)
	}
	defer s.lock()()
	s.reactions[which] = now
}

// Click reacts with the emoji that the post shows for a label. A reply counts only in the person's direct chat,
// where it must open with the name of the room.
func (s *Server) Click(person adapters.UserID, post chattest.Post, label string) func() chattest.Response {
	s.tb.Helper()
	emoji := read(s, func() string { return s.timeline.byID[id.EventID(post.ID)].emoji[label] })
	if emoji == "" || !strings.Contains(post.Text, emoji) {
		s.tb.Errorf("dendrite: %+v shows no emoji for %q", post, label)
	}
	r := s.room(post.Location.Scene)
	sent, err := s.account(person).SendReaction(s.ctx, r.id, id.EventID(post.ID), emoji)
	click := s.settle(r, sent, err)
	return func() chattest.Response {
		s.mu.Lock()
		defer s.mu.Unlock()
		response := chattest.Response{Acknowledged: true} // Matrix asks for no acknowledgement.
		for _, p := range s.timeline.posts {
			if in := s.rooms[id.RoomID(p.Location.Scene)]; p.answers == click && in.peer != "" && in.owner.UserID == id.UserID(person) {
				text, namesRoom := strings.CutPrefix(p.Text, "**In "+r.Name+":**")
				if !namesRoom && len(response.Replies) == 0 && r.peer == "" && r.Name != "" {
					s.tb.Errorf("dendrite: the reply %q does not name the room %s", p.Text, r.Name)
				}
				response.Replies = append(response.Replies, strings.TrimSpace(text))
			}
		}
		return response
	}
}

// Command fails the test: a slash belongs to the person's own client.
func (s *Server) Command(adapters.UserID, chattest.Bot, adapters.Location, string) func() chattest.Response {
	s.tb.Helper()
	s.tb.Fatal("dendrite: Matrix has no slash commands")
	return nil
}
