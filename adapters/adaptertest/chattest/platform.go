// Package chattest holds what every chat adapter must pass, and the view of a fake platform
// that lets one test run on all of them.
package chattest

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// Platform is a fake chat service, seen as its people and its operator see it.
// It is safe for concurrent use.
type Platform interface {
	// APIURL is an endpoint's apiUrl.
	APIURL() string

	AddBot(name string) Bot
	AddPerson(name string) adapters.Person
	// AddChannel makes a channel that every bot, present or future, is in.
	AddChannel(name string) adapters.SceneID
	// DirectChat returns the scene that only the person and the bot are in.
	DirectChat(person adapters.UserID, bot Bot) adapters.SceneID
	// StartThread starts a thread under a top-level message, as a person would.
	StartThread(scene adapters.SceneID, under adapters.MessageID) adapters.Location
	// Mention is the markup that mentions an account.
	Mention(user adapters.UserID) string

	// Say stores a person's message, and sends it to every connected bot that can see it.
	Say(s Input) adapters.MessageID
	// Alert has a webhook post a card with no text beside it, as monitoring tools do.
	Alert(in adapters.Location, a Alert) adapters.MessageID
	// Forward is Say with a copy of an earlier message.
	Forward(s Input, from adapters.SceneID, original adapters.MessageID) adapters.MessageID
	// Edit and Delete change a message, as its author would.
	Edit(scene adapters.SceneID, id adapters.MessageID, text string)
	Delete(scene adapters.SceneID, id adapters.MessageID)
	// Click presses the button with a label on a post as the person last saw it, and Command sends the slash
	// command with a text. Both are lost if the bot is not connected.
	Click(person adapters.UserID, post Post, label string) func() Response
	Command(person adapters.UserID, bot Bot, in adapters.Location, text string) func() Response
	// React adds a person's 👍, 👎 or 🎉 to a message, in a skin tone where it has one, or removes it.
	React(person adapters.UserID, scene adapters.SceneID, id adapters.MessageID, emoji string, add bool)
	// Repeat sends a message's events again.
	Repeat(scene adapters.SceneID, id adapters.MessageID)

	// Posts returns what bots and their personas have posted and not deleted, as last edited, oldest first.
	Posts() []Post
	// EditsRefused counts the edits that were over the platform's rate limit.
	EditsRefused() int
	// Connected reports whether the bot has a connection that gets live traffic.
	Connected(bot Bot) bool
	// Working reports whether a bot has shown its typing indicator in the thread.
	Working(thread adapters.Location) bool
	// Await returns once done is true, which it asks after every change on the platform,
	// or with ctx's error. done may call the other methods.
	Await(ctx context.Context, done func() bool) error

	// OnPost lets decide choose a failure for each attempt to post, before it is stored.
	// With nil, every post succeeds.
	OnPost(decide func(Post) Failure)
	// Disconnect cuts the bot's connections without a close frame.
	Disconnect(bot Bot)
	// Revoke makes the bot's tokens wrong, and cuts its connections.
	Revoke(bot Bot)
	// Mute takes away the bot's right to post in a scene.
	Mute(bot Bot, scene adapters.SceneID)
}

// Bot is an app's account and credentials.
type Bot struct {
	ID    adapters.UserID
	Name  string
	Token string
	// AppToken is Slack's.
	AppToken string
}

// Input is a person's message, in the platform's own markup.
type Input struct {
	From     adapters.UserID
	Location adapters.Location
	Text     string
	// ReplyTo is ignored on a platform whose only replies are threads.
	ReplyTo adapters.MessageID
	Files   []adapters.Upload
	// At backdates the message; zero is now.
	At time.Time
}

// Alert is a card with a title, a text and one field.
type Alert struct{ Bot, Title, Text, Field, Value string }

// Post is a message from a bot.
type Post struct {
	ID       adapters.MessageID
	Location adapters.Location
	// Bot is whose token, or whose webhook, made the post.
	Bot adapters.UserID
	// Name is the author that people see: the persona's, else the bot's.
	Name      string
	AvatarURL string
	// Text is in the platform's own markup.
	Text string
	// Pings lists whom the platform would notify: user ids, role ids, or "everyone".
	Pings   []string
	Files   []adapters.Upload
	Buttons []adapters.Button
}

// Failure is what goes wrong with one attempt to post. The zero Failure is success.
type Failure struct {
	// Delay passes before anything else happens.
	Delay time.Duration
	// RetryAfter, if set, refuses the post as over a rate limit.
	RetryAfter time.Duration
	// Unavailable answers 503, and stores nothing.
	Unavailable bool
	// LoseAnswer stores the post, then drops the connection.
	LoseAnswer bool
}
