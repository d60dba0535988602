package delivery

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// SandboxPostPrefix begins the id of every post in the sandbox, and of no person's message.
const SandboxPostPrefix = "post-"

// Post is something that a member says, in Markdown of any length. It is a stored format.
type Post struct {
	// Cause is the post's key: unique to it, such as the event that it shows, and repeated by its edits.
	Cause string `json:"-"`
	Route `json:"route"`
	// Content has the Text, the Attachments, the Agent and its Endpoint.
	store.Content `json:"record"`
	Ping          adapters.UserID `json:"ping,omitempty"`
	PingsRole     bool            `json:"pingsRole,omitzero"`
	// AlsoPing are up to adapters.MaxAlsoPing more people or roles.
	AlsoPing []adapters.UserID `json:"alsoPing,omitempty"`
	// File, if it has a name, is attached to the post when it is made. The post has no other copy of it.
	File File `json:"file,omitzero"`
	// MayPingRole is set if the platform has to say whether Ping is a person or a role.
	MayPingRole bool `json:"mayPingRole,omitzero"`
	// Fallback, if set, is posted in place of a post To someone who cannot get a direct message.
	Fallback *Post `json:"fallback,omitempty"`
	// EndAt, if set, is where the part of Text begins that is posted even if the rest goes into a file.
	EndAt int `json:"endAt,omitzero"`
	// LinksIssue adds the link to the engagement's issue at delivery, if the issue exists by then.
	LinksIssue bool `json:"linksIssue,omitzero"`
	// Edit replaces the text of the earlier post with the same Cause and Route, or makes the post if
	// there is none. Attachments are added, never removed. Blank text deletes a post that has none.
	// A platform that cannot edit gets the new text as another post.
	Edit bool `json:"edit,omitzero"`
	// OnlyEdits keeps an Edit from making a post, where there is none to change or the platform cannot.
	OnlyEdits bool `json:"onlyEdits,omitzero"`
	// OnlyButtons keeps an Edit to the message that has the post's buttons, if one still has.
	OnlyButtons bool `json:"onlyButtons,omitzero"`
	// Key, in place of Cause, is the stored key of the post to Edit.
	Key string `json:"-"`
	// OldTitle is set on an item that posts nothing, and changes the thread's title to ThreadTitle.
	OldTitle string `json:"oldTitle,omitempty"`
	// AnyTitle, in place of OldTitle, changes whatever title it has.
	AnyTitle bool `json:"anyTitle,omitzero"`
}

// File is a text to attach. It is a stored format.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

const fileMediaType = "text/plain"

// Route says where posts go, and which other endpoint can post them there.
type Route struct {
	Venue string `json:"venue"`
	// With no Scene, a post goes to the direct chat between Bot and the person that it is To.
	adapters.Location
	// ThreadTitle is set if the thread may not exist yet.
	ThreadTitle string `json:"threadTitle,omitempty"`
	// Bot is set in a direct chat, where no other can post.
	Bot string `json:"bot,omitempty"`
	// The entry posts for a member whose endpoint cannot.
	Entry         agents.Name `json:"entry"`
	EntryEndpoint string      `json:"entryEndpoint"`
}

// payload is an outbox item's Data: a post, and how far its delivery is. It is a stored format.
type payload struct {
	Post
	// Parts is what is left to do. It is empty until the post is rendered.
	Parts []part `json:"parts,omitempty"`
	// Refusal is why the member's endpoint cannot post it. While that is set, the entry's endpoint posts it.
	Refusal string `json:"refusal,omitempty"`
	// Rendered is set by release 1, which stored an item for each part, with this text.
	Rendered *string `json:"text,omitempty"`
}

func (p *payload) addLink(issue adapters.Issue) {
	if p.LinksIssue = false; issue.URL != "" {
		p.Text += " Record: " + issue.URL
	}
}

// Batch is posts that are ready to be stored.
type Batch struct {
	at    time.Time
	items []store.OutboxItem
	// The sandbox's transcript is the messages table, so storing a post there delivers it.
	sandbox []payload
}

// Pack encodes posts, and uses neither the store nor an adapter. The caller stores the batch, then calls Dispatch.
func (*Outbox) Pack(now time.Time, posts ...Post) (Batch, error) {
	b := Batch{at: now}
	for _, post := range posts {
		p := payload{Post: post}
		if p.Platform == string(config.Sandbox) {
			b.sandbox = append(b.sandbox, p)
			continue
		}
		data, err := json.Marshal(p)
		if err != nil {
			return Batch{}, err
		}
		b.items = append(b.items, store.OutboxItem{
			Destination: store.Chat, Queue: post.queue(), Key: p.key(),
			Engagement: p.Engagement, Urgent: p.Question != "", CreatedAt: now, Data: data,
		})
	}
	return b, nil
}

// Store adds the batch to a transaction.
func (b Batch) Store(tx *store.Tx) error {
	for _, p := range b.sandbox {
		if p.LinksIssue {
			e, err := tx.Engagement(p.Engagement)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			p.addLink(e.Issue)
		}
		if f := p.File; f.Name != "" && !p.OnlyEdits {
			blob, err := tx.PutBlob([]byte(f.Text))
			if err != nil {
				return err
			}
			p.Attachments = append(slices.Clip(p.Attachments), event.Attachment{Name: f.Name, MediaType: fileMediaType, Size: int64(len(f.Text)), Blob: blob})
		}
		write := (*store.Tx).AddMessage
		if p.Edit {
			write = p.editInSandbox
		}
		id := adapters.MessageID(SandboxPostPrefix + p.key())
		if err := write(tx, store.Message{Location: p.Location, ID: id, Venue: p.Venue, At: b.at, Content: p.Content}); err != nil {
			return err
		}
	}
	return tx.Enqueue(b.items...)
}

func (p Post) queue() string {
	if p.Status {
		return p.String() + statusQueue
	}
	return p.String() + string(p.To)
}

func (p Post) key() string { return cmp.Or(p.Key, keyOf(p.Cause, 0)) }

// keyOf fits Discord's nonce, the shortest key that a platform takes.
func keyOf(name string, part int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s#%d", name, part))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:15]))
}
