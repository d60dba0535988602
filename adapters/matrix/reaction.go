package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

// The reactions that stand for buttons. Plain buttons are numbered among themselves, so that none
// changes its reaction when an edit removes another.
const (
	primaryReaction = "✅"
	dangerReaction  = "❌"
	// detailsReaction is no number, so that nobody who wants details allows a tool by habit.
	detailsReaction = "🔍"
)

const (
	maxReplyAttempts = 5
	maxReplyWait     = time.Minute
)

var numberReactions = [adapters.MaxButtons]string{"1️⃣", "2️⃣", "3️⃣", "4️⃣", "5️⃣"}

// button is one with the reaction that presses it. It is a stored format.
type button struct {
	adapters.Button
	Reaction string `json:"reaction"`
}

func buttonsOf(given []adapters.Button) (buttons []button) {
	styled := map[adapters.ButtonStyle]string{adapters.Primary: primaryReaction, adapters.Danger: dangerReaction}
	labelled, numbers := map[string]string{adapters.DetailsLabel: detailsReaction}, numberReactions[:]
	for _, b := range given[:min(len(given), adapters.MaxButtons)] {
		reaction := cmp.Or(styled[b.Style], labelled[b.Label])
		delete(labelled, b.Label)
		if delete(styled, b.Style); reaction == "" {
			reaction, numbers = numbers[0], numbers[1:]
		}
		buttons = append(buttons, button{b, reaction})
	}
	return buttons
}

// legend is the line that says what each reaction does.
func legend(buttons []button) string {
	if len(buttons) == 0 {
		return ""
	}
	var each []string
	for _, b := range buttons {
		each = append(each, b.Reaction+" "+markdown.EscapeMatrix(b.Label))
	}
	return "\nReact with " + strings.Join(each, " · ")
}

// offerReactions puts the reactions on a post that asks for a choice, so that one tap makes it. A post that
// only offers to stop, to continue or to show more gets none, since each counts against the rate limit.
func (c *chat) offerReactions(ctx context.Context, r room, on id.EventID, p *post) {
	if len(p.Buttons) < 2 || p.Buttons[0].Style == adapters.Danger {
		return
	}
	for i, b := range p.Buttons {
		reaction := event.ReactionEventContent{RelatesTo: *(&event.RelatesTo{}).SetAnnotation(on, b.Reaction)}
		if _, err := c.client.SendMessageEvent(ctx, r.id, event.EventReaction, reaction, mautrix.ReqSendEvent{TransactionID: fmt.Sprint(p.Key, ".r", i)}); err != nil {
			return // The legend is enough.
		}
	}
}

// bare returns an emoji without its variation selector and skin tone.
func bare(emoji string) string {
	return strings.Map(func(r rune) rune {
		if r == '\uFE0F' || '\U0001F3FB' <= r && r <= '\U0001F3FF' {
			return -1
		}
		return r
	}, emoji)
}

// mayBeClick reports whether an event has a reaction that stands for a button.
func mayBeClick(e *event.Event) bool {
	key := bare(relationOf(e).GetAnnotationKey())
	return key == primaryReaction || key == dangerReaction || key == detailsReaction || slices.ContainsFunc(numberReactions[:], func(n string) bool { return bare(n) == key })
}

// click passes on a reaction to one of the bot's posts, if that has a button for it now.
func (s *session) click(ctx context.Context, r room, e *event.Event) error {
	to, listens := s.to.(adapters.InteractionListener)
	if !listens || time.Since(timeOf(e)) > maxAge {
		return nil
	}
	target, err := s.event(ctx, r, relationOf(e).EventID)
	if target == nil || target.Sender != s.client.UserID {
		return err
	}
	v, _, err := s.currentVersion(ctx, r, target, false)
	if err != nil || v.Post == nil {
		return err
	}
	i := slices.IndexFunc(v.Post.Buttons, func(b button) bool { return bare(b.Reaction) == bare(relationOf(e).Key) })
	if i < 0 {
		return nil
	}
	reply := to.Interact(ctx, adapters.Interaction{
		ID: adapters.MessageID(e.ID), Location: adapters.Location{Scene: r.scene, Thread: threadOf(target)},
		Private: r.isDirect(), Author: r.person(e.Sender), Button: v.Post.Buttons[i].Value,
	})
	for i, text := range s.Render(reply) {
		put(ctx, s.replies, func(ctx context.Context) error {
			part := adapters.Part{Key: fmt.Sprint(e.ID, ".", i), Text: text}
			if i == 0 && r.name != "" && !r.isDirect() { // It is read in a direct chat.
				part.Label = "In " + r.name
			}
			s.replyPatiently(ctx, r, e, part)
			return nil
		})
	}
	return ctx.Err()
}

// replyPatiently waits out a few short rate limits.
func (c *chat) replyPatiently(ctx context.Context, from room, to *event.Event, part adapters.Part) {
	for attempt := 1; ctx.Err() == nil; attempt++ {
		err := c.translated(ctx, c.reply(ctx, from, to, part))
		limit, limited := errors.AsType[*adapters.RateLimitError](err)
		if !limited || attempt == maxReplyAttempts || limit.RetryAfter > maxReplyWait {
			if err != nil && ctx.Err() == nil {
				c.log.Warn("could not reply to a reaction", "error", err)
			}
			return
		}
		select {
		case <-time.After(limit.RetryAfter):
		case <-ctx.Done():
		}
	}
}

// reply writes in a direct chat, since no message in a room is for one person alone.
func (c *chat) reply(ctx context.Context, from room, to *event.Event, part adapters.Part) (err error) {
	scene := from.scene
	if !from.isDirect() {
		if scene, err = c.OpenDirectChat(ctx, adapters.UserID(to.Sender)); err != nil {
			return err
		}
	}
	r, err := c.roomToPostIn(ctx, scene)
	if err != nil {
		return err
	}
	m := compose(r, part)
	m.Post.Answers = to.ID
	_, err = c.send(ctx, r, "", m)
	return err
}
