// Package adapters holds the contracts between the gateway and the outside systems that it
// speaks through. The packages below it implement them.
package adapters

import (
	"context"
	"strings"
	"time"
)

// Chat is one bot's connection to a chat platform, shared by all its venues and personas.
// It is safe for concurrent use. No error holds the bot's token.
//
// It may also be a HistoryReader, a Fetcher, a MessageCache, a Finder, an Editor, a Renamer, a Linker, a Typer, a RoleReader,
// a GroupChatReader, a DirectChatOpener and a CommandRegistrar, as far as its platform allows.
type Chat interface {
	// Identify returns the bot's own account, as a Mention of it names it.
	Identify(ctx context.Context) (Person, error)

	// Listen holds one connection, and returns when that is lost or ctx ends; the caller
	// reconnects, with backoff. A *PermanentError, which gives the cause and the fix, ends that.
	Listen(ctx context.Context, to Listener) error

	// Render converts Markdown to the platform's markup, cut into texts that each fit one post
	// with room for a Part's Label and Ping. Nothing in them pings. Blank Markdown gives none.
	Render(markdown string) []string

	// Send posts a part once: it neither retries nor waits out a rate limit. After any error but
	// a *RateLimitError or a *PermanentError, the part may have been posted.
	Send(ctx context.Context, part Part) (Receipt, error)
}

// HistoryReader is a Chat that can read earlier messages. Without it, only what the platform sends again is caught up.
type HistoryReader interface {
	// Missed reads what people wrote in a thread while nobody listened.
	Missed(ctx context.Context, gap Gap) (Backlog, error)
}

// Fetcher is a Chat that can read what people and bots wrote before the gateway listened.
type Fetcher interface {
	// FetchMessage reads a message of a thread, or the one that the thread starts from.
	FetchMessage(ctx context.Context, in Location, id MessageID) (m Message, found bool, err error)
	// FetchBefore reads a thread's newest messages before one, oldest first: at most limit, which is at most
	// 100. more is set if there may be older ones.
	FetchBefore(ctx context.Context, in Location, before MessageID, limit int) (messages []Message, more bool, err error)
}

// MessageCache is a Chat that is no Fetcher, but keeps some of what its platform has lately sent it.
type MessageCache interface {
	// CachedMessage returns a message that had files, or that another replied to.
	CachedMessage(in SceneID, id MessageID) (m Message, found bool)
}

// Finder is a Chat that can tell whether a post arrived. Without it, one in doubt is sent again.
type Finder interface {
	// Find looks for a part that an earlier Send may have posted.
	Find(ctx context.Context, part Part, since Attempt) (r Receipt, found bool, err error)
}

// Editor is a Chat that can change what it has posted. Without it, an edit becomes another post.
//
// Both methods take what Send returned, and a part with the same Persona. Like Send, they neither
// retry nor wait. They are safe to repeat, and a message that somebody has deleted is no error.
type Editor interface {
	// Edit replaces a message's Label, Ping, Text and Buttons with the part's. The Text notifies nobody.
	// The message's files stay, and Uploads are ignored. Text is empty only if it has files.
	Edit(ctx context.Context, posted Receipt, part Part) error
	// Delete removes a message.
	Delete(ctx context.Context, posted Receipt, part Part) error
}

// Renamer is a Chat whose threads have titles.
type Renamer interface {
	// RenameThread replaces a Part's ThreadTitle. It does nothing if the thread is gone, or has another
	// title by now than from, unless that is empty. Like Send, it neither retries nor waits.
	RenameThread(ctx context.Context, thread Location, from, to string) error
}

// Linker is a Chat whose messages have addresses. Without it, a search's hits have no links.
type Linker interface {
	// Link returns the address that opens a message, or "" if that cannot be found out now.
	Link(ctx context.Context, in Location, id MessageID) string
}

// Typer is a Chat that has a typing indicator.
type Typer interface {
	// ShowTyping shows that a request is being worked on, until ctx ends. It does its best, and
	// removes the indicator before it returns.
	ShowTyping(ctx context.Context, thread Location, request MessageID)
}

// RoleReader is a Chat whose people have roles. A scheduled run has no message that would give them.
type RoleReader interface {
	// Roles returns a person's Roles in a scene, as they are now.
	Roles(ctx context.Context, in SceneID, of UserID) ([]string, error)
}

// GroupChatReader is a Chat that sets Message.GroupChat. A scheduled run has no message that would say so.
type GroupChatReader interface {
	// IsGroupChat is what GroupChat would be for a message in the scene.
	IsGroupChat(ctx context.Context, scene SceneID) bool
}

// DirectChatOpener is a Chat that can write to a person first. Without it, admins are told in a shared chat.
type DirectChatOpener interface {
	// OpenDirectChat returns the scene that only the person and the bot are in. It is safe to repeat.
	// Like Send, it neither retries nor waits. An id that is no person's gives a *PermanentError,
	// which wraps ErrNotAPerson on a platform with roles.
	OpenDirectChat(ctx context.Context, with UserID) (SceneID, error)
}

// Listener receives from one connection, one call at a time.
type Listener interface {
	// Connected is called when live traffic begins, and again whenever some may have been missed.
	// It does not block.
	Connected()
	// Deliver takes a person's message, and calls ack once it is stored. If it has files, that may be
	// after Deliver has returned. Repeats are harmless. After an error, Listen returns it, so that
	// catching up finds the message. Notices, such as of a join, are never delivered.
	Deliver(ctx context.Context, m Message, ack func()) error
	// Update is Deliver for all else that changes what people read. This bot's own posts and edits are left out.
	Update(ctx context.Context, kind UpdateKind, m Message, ack func()) error
}

// ServingListener is a Listener that says what its bot is configured for.
type ServingListener interface {
	// Served may be called at any time, and does not block. A reload changes its result.
	Served() Served
}

// Served is what a bot is configured for.
type Served struct {
	// Bots holds each scene of its venues, with the number of bots in the venue.
	Bots map[SceneID]int
	// Commands are those that a CommandRegistrar is given, whichever bot that is.
	Commands []Subcommand
	// TakesDirectChat reports whether a person has a use for a direct chat with it: a venue for
	// all direct chats allows them, or they are an admin.
	TakesDirectChat func(UserID) bool
	// Outdated is closed by the next reload.
	Outdated <-chan struct{}
}

// PositionListener is a Listener that stores how far a stream of events has been read, for a platform that does not.
// Its methods may be called at any time.
type PositionListener interface {
	// Position returns "" for a stream that has none.
	Position(ctx context.Context, stream string) (string, error)
	// SavePosition is called only once all before the position is acknowledged.
	SavePosition(ctx context.Context, stream, position string) error
}

// UpdateKind says what happened to a message.
type UpdateKind string

// The kinds of update.
const (
	// BotPosted is a new message from another bot or a webhook.
	BotPosted UpdateKind = "bot_posted"
	// Edited gives the whole message as it is now. It may be unchanged, or have only gained a link's preview.
	Edited UpdateKind = "edited"
	// Deleted gives only ID, Location and Private. The Location may lack its Thread.
	Deleted UpdateKind = "deleted"
	// Reacted and Unreacted are about any message, this bot's too. Beside what Deleted gives, the Author has the ID
	// and Roles of who reacted, and Text is ThumbsUp or ThumbsDown. Other reactions are left out.
	Reacted   UpdateKind = "reacted"
	Unreacted UpdateKind = "unreacted"
)

// The reactions that rate an answer, in any skin tone.
const (
	ThumbsUp   = "👍"
	ThumbsDown = "👎"
)

// Identifiers that a platform gives out.
type (
	// SceneID names a channel or a direct chat. It is unique on its platform.
	SceneID string
	// ThreadID is unique in its scene. A thread started from a message has that message's id.
	ThreadID string
	// MessageID is unique in its scene.
	MessageID string
	// UserID names a person or a bot. It is unique on its platform.
	UserID string
)

// Location is where messages are written: a thread of a scene or, with no Thread, the scene's top level.
type Location struct {
	// Platform is set by the gateway. An adapter ignores it, and may leave it empty.
	Platform string   `json:"platform"`
	Scene    SceneID  `json:"scene"`
	Thread   ThreadID `json:"thread,omitempty"`
}

// On returns l with its Platform set.
func (l Location) On(platform string) Location {
	l.Platform = platform
	return l
}

// TopLevel returns the top level of l's scene.
func (l Location) TopLevel() Location {
	l.Thread = ""
	return l
}

// String is the stored name of the location's outbox queue.
func (l Location) String() string { return l.Platform + "/" + string(l.Scene) + "/" + string(l.Thread) }

// Person is an account on a platform.
type Person struct {
	ID UserID
	// Name is what others see.
	Name string
	// Roles are the ids of a Discord member's roles.
	Roles []string
}

// Message is something that a person or a bot wrote.
type Message struct {
	ID       MessageID
	Location Location
	// Channel is the name of its scene, without "#". It is empty in a direct chat, or if the bot may not read it.
	Channel string
	// Title is the name of its thread or forum post, on a platform where those have one.
	Title string
	// Private is set in a direct chat between the person and this bot.
	Private bool
	// GroupChat is set in a direct chat among several people, where the adapter cannot rule one out, and
	// in an encrypted scene. By default, what is said there stays out of the record.
	GroupChat bool
	// InPublicThread is set, on a platform with PrivateThreads, in a thread that all who read its scene can read.
	InPublicThread bool
	At             time.Time
	// EditedAt is zero if it was never edited.
	EditedAt time.Time
	Author   Person
	// ByBot is set if the Author is a bot or a webhook. A persona's ID is its bot's, where the platform says which.
	ByBot bool
	// Text is as people see it: mentions read "@Name", and channels "#name". What the platform shows beside
	// it, such as a table or a link's preview, follows as a Markdown quotation, and so addresses nobody.
	Text     string
	Mentions []Mention
	// Forwards are other messages that it shows, where the platform names their authors.
	Forwards []Forward
	// ReplyTo is the message that this one replies to. Being in a thread is no reply.
	ReplyTo MessageID
	Files   []File
}

// Forward is a copy of a message inside another.
type Forward struct {
	Author Person
	// At is zero if it is unknown.
	At    time.Time
	Text  string
	Files []File
	// Quoted is set if Text is only the part that a reply picks out.
	Quoted bool
}

// WithQuotation returns text, followed by more as a Markdown quotation unless that is blank.
func WithQuotation(text, more string) string {
	if more = strings.TrimSpace(more); more == "" {
		return text
	}
	if text != "" {
		text += "\n"
	}
	return text + "> " + strings.ReplaceAll(more, "\n", "\n> ")
}

// Mention is a platform's mention of one account, at Text[Start:End].
// A bot's managed role is a mention of that bot. Any other role or group has no User.
type Mention struct {
	User       UserID
	Start, End int
}

// File is a file that a person attached.
type File struct {
	Name      string
	MediaType string
	Size      int64
	// Fetch downloads it, and fails rather than return more than limit bytes.
	Fetch func(ctx context.Context, limit int64) ([]byte, error)
}

// Gap is the range of a thread that Missed reads.
type Gap struct {
	Location Location
	// After is the last message known. If it is empty, only Backlog.Latest is wanted.
	After MessageID
	// Of the people's messages that follow After, the newest Limit since Since are wanted.
	Since time.Time
	Limit int
}

// Backlog is what a Gap held.
type Backlog struct {
	// Messages are oldest first, and as a Listener would have been given them.
	Messages []Message
	// BotPosts are the newest Limit of the other bots' messages among them, oldest first.
	BotPosts []Message
	// Incomplete is set if the Gap's bounds left out something that a person wrote.
	Incomplete bool
	// Latest is the next Gap's After: the thread's newest message, whoever wrote it. It is never
	// empty: for a thread with no messages it is an id that comes before all others. If After was
	// empty, it also covers the threads below, so that nothing written so far counts as missed.
	Latest MessageID
	// Threads are those below a scene's top level that have a message after After and since Since,
	// as far as a few requests show: at most Limit, the most recently used first. After serves as
	// the After of one that is not known yet.
	Threads []ThreadID
}

// Part is one platform message of a post.
type Part struct {
	// Key is unique to the part and the same on every attempt: at most 25 letters, digits and hyphens.
	Key      string
	Location Location
	// ThreadTitle is set if the thread may not exist yet. The adapter then starts it from the
	// message that has its id or, where it may not or would wait long, posts at the scene's top level.
	// The Receipt has the thread's id as the platform gave it.
	ThreadTitle string
	// Persona, if it has a Name, is who the post appears to be from. Where the platform cannot
	// show one, the name opens the text, like a Label.
	Persona Persona
	// Label, if set, is plain text that opens the post: the speaker whom this bot posts for.
	Label string
	// Ping is the person whom the post notifies, if any. With PingsRole, it is a role's id.
	Ping      UserID
	PingsRole bool
	// AlsoPing are at most MaxAlsoPing others whom it notifies.
	AlsoPing []Pinged
	// Text is one of Render's results. It is empty only if there are Uploads.
	Text string
	// Uploads go with the text. One that the platform refuses is named in the post instead.
	Uploads []Upload
	// Buttons go below the Text: at most MaxButtons. A bot that cannot get clicks leaves them out.
	Buttons []Button
}

// MaxAlsoPing keeps a part's pings within the room that Render leaves.
const MaxAlsoPing = 4

// Pinged is a person or a role that a post notifies.
type Pinged struct {
	ID     UserID
	IsRole bool
}

// Pings returns all whom the part notifies.
func (p Part) Pings() []Pinged {
	if p.Ping == "" {
		return p.AlsoPing
	}
	return append([]Pinged{{p.Ping, p.PingsRole}}, p.AlsoPing...)
}

// Persona is a name and an avatar that a bot posts under.
type Persona struct {
	Name      string
	AvatarURL string
}

// Upload is a file to post.
type Upload struct {
	Name      string
	MediaType string
	Data      []byte
}

// Attempt bounds the search for a part whose Send had no clear answer.
type Attempt struct {
	// At is when the part was first sent, by the gateway's clock.
	At time.Time
	// After is the gateway's previous post in the thread, if it knows one. The part comes later,
	// so an earlier post with the same text is not mistaken for it.
	After MessageID
}

// Receipt says where a part was posted.
type Receipt struct {
	ID       MessageID
	Location Location
}
