package discord

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/greenroom/greenroom/adapters"
)

// clockTolerance is how much earlier than Attempt.At a post may seem to be, even after the difference
// between Discord's clock and ours is subtracted: ours may have been adjusted since.
const clockTolerance = 5 * time.Minute

// Find matches on author and text, since history does not show nonces and webhooks have none.
func (c *chat) Find(ctx context.Context, part adapters.Part, since adapters.Attempt) (adapters.Receipt, bool, error) {
	where, err := locationOf(part.Location)
	if err != nil {
		return adapters.Receipt{}, false, err
	}
	after, err := parseID(since.After)
	if err != nil {
		return adapters.Receipt{}, false, err
	}
	isPart, err := c.partMatcher(ctx, where.scene, part)
	if err != nil {
		return adapters.Receipt{}, false, err
	}
	mayBeNew, root := part.ThreadTitle != "" && where.thread != 0, where.thread
	if mayBeNew {
		if where, err = c.lookUpThread(ctx, where); err != nil {
			return adapters.Receipt{}, false, err
		}
	}
	id, err := c.search(ctx, where, after, since.At, isPart)
	if mayBeNew && id == 0 && (err == nil || isChannelMissing(err)) {
		// The part may have gone to the top level, below the request, even if a thread was started since.
		after, where = max(after, root), where.topLevel()
		id, err = c.search(ctx, where, after, since.At, isPart)
	}
	if id == 0 {
		return adapters.Receipt{}, false, err
	}
	return where.receipt(id), true, nil
}

// search returns the newest match, or zero.
func (c *chat) search(ctx context.Context, where location, after snowflake, sent time.Time, matches func(message) bool) (snowflake, error) {
	for m, err := range c.history(ctx, where.channel(), after) {
		if errors.Is(err, errHistoryLimit) {
			break // Risk a duplicate post rather than block the thread's delivery for ever.
		} else if err != nil {
			return 0, err
		}
		if m.ID.time().Before(sent.Add(time.Duration(c.api.clockSkew.Load()) - clockTolerance)) {
			break
		}
		if matches(m) {
			return m.ID, nil
		}
	}
	return 0, nil
}

// partMatcher returns a function that matches every message that Send could have posted for the part.
func (c *chat) partMatcher(ctx context.Context, scene snowflake, part adapters.Part) (func(message) bool, error) {
	self, err := c.selfID(ctx)
	if err != nil {
		return nil, err
	}
	name := personaName(part.Persona)
	var hook webhook
	if name != "" {
		if hook, err = c.findWebhook(ctx, scene); ignoreUnavailable(err) != nil && !isLongRateLimit(err) {
			return nil, err
		}
	}
	asBot, asPersona := drafts(part, part.Persona.Name), drafts(part, "")
	return func(m message) bool {
		if m.WebhookID == 0 {
			return m.Author.ID == self && slices.ContainsFunc(asBot, m.matches)
		}
		// The application's id, which is its bot's, still marks a post after its webhook is deleted.
		ours := m.WebhookID == hook.ID || m.ApplicationID == self
		return ours && normalizeText(m.Author.Username) == normalizeText(name) && slices.ContainsFunc(asPersona, m.matches)
	}, nil
}

func (m message) matches(d draft) bool {
	return len(m.Attachments) == len(d.files) && normalizeText(m.Content) == normalizeText(d.content)
}

var customEmoji = regexp.MustCompile(`<a?(:\w+:)\d+>`)

// normalizeText removes what Discord may change as it stores text: space at either end, characters
// that do not show, and the ids of emoji that the author may not use.
func normalizeText(text string) string {
	visible := strings.Map(func(r rune) rune {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, text)
	return strings.TrimSpace(customEmoji.ReplaceAllString(visible, "$1"))
}
