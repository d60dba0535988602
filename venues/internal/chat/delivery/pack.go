package delivery

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// SandboxPostPrefix begins the id of every post in the sandbox, and of no person's message.
const SandboxPostPrefix = "post-"

// uploadBytesPerPart keeps a part's files under what platforms take in one request.
const uploadBytesPerPart = 8 << 20

// Post is something that a member says, in Markdown of any length.
type Post struct {
	// Cause is unique to the post, such as the event that it shows.
	Cause string
	Route
	// Content has the Text, the Attachments, the Agent and its Endpoint.
	store.Content
	Ping adapters.UserID
}

// Route says where posts go, and who else can carry them there.
type Route struct {
	Venue string `json:"venue"`
	adapters.Location
	// ThreadTitle is set if the thread may not exist yet.
	ThreadTitle string `json:"threadTitle,omitempty"`
	// Bot is set in a direct chat, where no other can post.
	Bot string `json:"bot,omitempty"`
	// The entry speaks for a member whose endpoint cannot.
	Entry         agents.Name `json:"entry"`
	EntryEndpoint string      `json:"entryEndpoint"`
}

// part is a parcel's data: one message on a platform. It is a stored format.
type part struct {
	Route Route `json:"route"`
	// Record is what the thread's history keeps. Only a post's first part has its Text.
	Record store.Content `json:"record"`
	// Text is in the platform's markup.
	Text string          `json:"text"`
	Ping adapters.UserID `json:"ping,omitempty"`
	// Refusal is why the member's endpoint cannot post it. While that is set, the entry's carries it.
	Refusal string `json:"refusal,omitempty"`
}

// Batch is posts that are ready to be stored.
type Batch struct {
	items []store.OutboxItem
	// The sandbox's transcript is the messages table, so storing a post there delivers it.
	delivered []store.Message
}

// Pack converts and splits posts. The caller stores the shipment, then calls Dispatch.
func (o *Outbox) Pack(now time.Time, posts ...Post) (Batch, error) {
	var s Batch
	for _, post := range posts {
		if post.Platform == string(config.Sandbox) {
			id := adapters.MessageID(SandboxPostPrefix + keyOf(post.Cause, 0))
			s.delivered = append(s.delivered, store.Message{Location: post.Location, ID: id, Venue: post.Venue, At: now, Content: post.Content})
			continue
		}
		for i, p := range o.split(post) {
			data, err := json.Marshal(p)
			if err != nil {
				return Batch{}, err
			}
			s.items = append(s.items, store.OutboxItem{
				Destination: store.Chat, Queue: post.Location.String(), Key: keyOf(post.Cause, i),
				Engagement: post.Engagement, Urgent: post.Question != "", CreatedAt: now, Data: data,
			})
		}
	}
	return s, nil
}

// Store adds the shipment to a transaction.
func (s Batch) Store(tx *store.Tx) error {
	for _, m := range s.delivered {
		if err := tx.AddMessage(m); err != nil {
			return err
		}
	}
	return tx.Enqueue(s.items...)
}

// Dispatch starts the delivery of a shipment that has been committed.
func (o *Outbox) Dispatch(s Batch) {
	for _, m := range s.delivered {
		o.Posted.Notify(m.Venue)
	}
	for _, p := range s.items {
		o.wake(p.Queue)
	}
}

func (o *Outbox) split(post Post) []part {
	renderer := o.anyChat(post.Platform)
	if renderer == nil {
		o.Logger.Error("a post is dropped: no endpoint of its platform is left", "platform", post.Platform, "engagement", post.Engagement)
		return nil
	}
	paragraphs := []string{post.Text}
	var uploads []event.Attachment
	for _, a := range post.Attachments {
		if a.Blob != "" {
			uploads = append(uploads, a)
		} else {
			paragraphs = append(paragraphs, fmt.Sprintf("%s: <%s>", wording.Plain(a.Name), a.URL))
		}
	}

	blank := part{Route: post.Route, Record: post.Content}
	blank.Record.Text, blank.Record.Attachments = "", nil
	var parts []part
	for _, text := range renderer.Render(strings.Join(paragraphs, "\n\n")) {
		parts = append(parts, blank)
		parts[len(parts)-1].Text = text
	}
	var size int64
	for _, a := range uploads {
		if len(parts) == 0 || size > 0 && size+a.Size > uploadBytesPerPart {
			parts, size = append(parts, blank), 0
		}
		last := &parts[len(parts)-1].Record
		last.Attachments, size = append(last.Attachments, a), size+a.Size
	}
	if len(parts) > 0 {
		parts[0].Record.Text, parts[0].Ping = post.Text, post.Ping
	}
	return parts
}

// keyOf fits Discord's nonce, the shortest key that a platform takes.
func keyOf(cause string, part int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s#%d", cause, part))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:15]))
}
