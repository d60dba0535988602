package dendrite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/format"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// extras are the gateway's own fields in a message.
type extras struct {
	Post struct {
		Buttons []struct {
			adapters.Button
			Reaction string `json:"reaction"`
		} `json:"buttons"`
		Answers id.EventID `json:"answers"`
	} `json:"greenroom.post"`
	New *extras `json:"m.new_content"`
}

// post is a bot's message, or its edit of one.
type post struct {
	chattest.Post
	replaces id.EventID
	// answers is the click that it replies to, if it is such a reply.
	answers id.EventID
	// emoji holds every label that it has shown.
	emoji    map[string]string
	redacted bool
}

// timeline holds the posts as they are after their edits.
type timeline struct {
	posts  []*post
	byID   map[id.EventID]*post
	author map[id.EventID]id.UserID
}

func newTimeline() timeline {
	return timeline{byID: map[id.EventID]*post{}, author: map[id.EventID]id.UserID{}}
}

// add ignores an event that it has, which is what a repeated transaction gives. As clients do, it ignores an edit of another's message.
func (t *timeline) add(eventID id.EventID, p *post) {
	if t.author[eventID] != "" {
		return
	}
	t.author[eventID] = id.UserID(p.Bot)
	if p.replaces == "" {
		p.ID = adapters.MessageID(eventID)
		t.posts, t.byID[eventID] = append(t.posts, p), p
	} else if old := t.byID[p.replaces]; old != nil && old.Bot == p.Bot {
		old.Text, old.Buttons, old.Pings, old.Files = p.Text, p.Buttons, p.Pings, p.Files
		maps.Copy(old.emoji, p.emoji)
	}
}

func (t *timeline) redact(eventID id.EventID) {
	if p := t.byID[eventID]; p != nil {
		p.redacted = true
	}
}

func (t *timeline) shown() (posts []chattest.Post) {
	for _, p := range t.posts {
		if !p.redacted && p.answers == "" {
			posts = append(posts, p.Post)
		}
	}
	return posts
}

// Posts returns what has passed the proxy, with each Text as a client shows it, in Markdown.
// Replies to clicks are left out.
func (s *Server) Posts() []chattest.Post { return read(s, s.timeline.shown) }

// Stored is Posts for one room, as the homeserver's history has them.
func (s *Server) Stored(scene adapters.SceneID) []chattest.Post {
	s.tb.Helper()
	r, stored := s.room(scene), newTimeline()
	var events []*event.Event
	for from := ""; ; {
		page, err := r.owner.Messages(s.ctx, r.id, from, "", mautrix.DirectionBackward, nil, 500)
		if !s.ok(err) {
			return nil
		}
		if events, from = append(events, page.Chunk...), page.End; from == "" || len(page.Chunk) == 0 {
			break
		}
	}
	for _, e := range slices.Backward(events) {
		if bot := s.account(adapters.UserID(e.Sender)); bot != nil && bot.isBot && e.Unsigned.RedactedBecause == nil {
			if p, err := s.readPost(r, bot, e.Type.Type, e.Content.VeryRaw); s.ok(err) && p != nil {
				stored.add(e.ID, p)
			}
		}
	}
	return stored.shown()
}

// readPost reads a bot's event as the room's owner would. It returns nil for one that is no message.
func (s *Server) readPost(r *room, bot *account, kind string, raw []byte) (*post, error) {
	var relation struct {
		To *event.RelatesTo `json:"m.relates_to"`
	}
	if err := json.Unmarshal(raw, &relation); err != nil {
		return nil, err
	}
	if kind == event.EventEncrypted.Type {
		var err error
		if kind, raw, err = r.owner.device.decrypt(s.ctx, r.id, bot.UserID, raw); err != nil {
			return nil, fmt.Errorf("%s cannot decrypt a post: %w", r.owner.name, err)
		}
	} else if kind == event.EventMessage.Type && r.Encrypted {
		return nil, fmt.Errorf("plain text in an encrypted room: %s", raw)
	}
	if kind != event.EventMessage.Type {
		return nil, nil
	}
	c, own := new(event.MessageEventContent), new(extras)
	if err := errors.Join(json.Unmarshal(raw, c), json.Unmarshal(raw, own)); err != nil {
		return nil, err
	}
	p := &post{replaces: relation.To.GetReplaceID(), answers: own.Post.Answers, emoji: map[string]string{}}
	p.Location = adapters.Location{Scene: adapters.SceneID(r.id), Thread: adapters.ThreadID(relation.To.GetThreadParent())}
	p.Bot, p.Name, p.Pings = adapters.UserID(bot.UserID), bot.name, s.pings(c, bot)
	if p.replaces != "" {
		if c, own = c.NewContent, own.New; c == nil {
			return nil, fmt.Errorf("an edit has no m.new_content: %s", raw)
		}
	}
	if c.MsgType == "" {
		return nil, fmt.Errorf("a message has no msgtype: %s", raw)
	}
	if p.Text = c.Body; c.Format == event.FormatHTML {
		p.Text = format.HTMLToText(c.FormattedBody)
	}
	for _, b := range own.Post.Buttons {
		p.Buttons, p.emoji[b.Label] = append(p.Buttons, b.Button), b.Reaction
	}
	if !c.MsgType.IsMedia() {
		return p, nil
	}
	file, err := s.download(r, c)
	if p.Files = []adapters.Upload{file}; c.Body == file.Name {
		p.Text = ""
	}
	return p, err
}

func (s *Server) download(r *room, c *event.MessageEventContent) (adapters.Upload, error) {
	file, url := adapters.Upload{Name: cmp.Or(c.FileName, c.Body), MediaType: c.GetInfo().MimeType}, c.URL
	if c.File != nil {
		url = c.File.URL
	} else if r.Encrypted {
		return file, fmt.Errorf("the file %s in an encrypted room is not encrypted", file.Name)
	}
	uri, err := url.Parse()
	if err != nil || uri.Homeserver != ServerName {
		return file, fmt.Errorf("a file is at %q", url)
	}
	if file.Data, err = r.owner.DownloadBytes(s.ctx, uri); err == nil && c.File != nil {
		err = c.File.DecryptInPlace(file.Data)
	}
	return file, err
}

// pings follows the specification's default push rules. A notice notifies nobody, and a message with
// no m.mentions notifies those whom its body names.
func (s *Server) pings(c *event.MessageEventContent, by *account) (pings []string) {
	if c.MsgType == event.MsgNotice {
		return nil
	}
	mentions := c.Mentions
	if mentions == nil {
		has := func(word string) bool {
			return regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(word) + `($|\W)`).MatchString(c.Body)
		}
		mentions = &event.Mentions{Room: has("@room")}
		s.mu.Lock()
		defer s.mu.Unlock()
		for user, a := range s.accounts {
			if a != by && (has(a.name) || has(user.Localpart())) {
				mentions.Add(user)
			}
		}
	}
	for _, user := range mentions.UserIDs {
		pings = append(pings, user.String())
	}
	if mentions.Room {
		pings = append(pings, "everyone")
	}
	return pings
}
