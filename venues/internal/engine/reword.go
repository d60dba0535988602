package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Reword gives a stored message new content or, if that is Deleted, erases it. One commit changes the
// message, its words and files in the journals of holders, open or closed, and their titles. It also queues
// the edits of what we wrote from it: a thread's title, posts and a GitHub issue. A deleted request stops its work,
// and other words are a correction to it.
//
// The caller has locked the message's thread.
func (e *Engine) Reword(ctx context.Context, m store.Message, now store.Content, holders []event.EngagementID) error {
	r := engagement.Rewording{Message: m.ID, Old: m.Text, Text: now.Text, Attachments: now.Attachments, Deleted: now.Deleted}
	var notices []delivery.Post
	if len(holders) > 0 && !r.OnlyAdds() {
		var err error
		if notices, err = e.noticesQuoting(ctx, m, r); err != nil {
			return err
		}
	}
	holders = slices.Compact(slices.Sorted(slices.Values(holders)))
	c := e.Begin(time.Now())
	defer c.Release()
	for _, id := range holders {
		if err := c.rewordOpen(id, r); err != nil {
			return err
		}
		if m.From != nil && !now.EditedAt.IsZero() && r.ChangesWords() {
			acknowledgement, err := c.correctByEdit(id, *m.From, r)
			if notices = append(notices, acknowledgement...); err != nil {
				return err
			}
		}
	}

	var edits []delivery.Batch
	m.Content = now
	err := c.Commit(ctx, func(tx *store.Tx) error {
		edits = nil
		for _, id := range holders {
			batch, err := e.rewordStored(tx, id, r, c.at)
			if err != nil {
				return err
			}
			edits = append(edits, batch)
		}
		return tx.ReplaceMessage(m)
	}, notices...)
	if err != nil || len(holders) == 0 {
		return err
	}
	for _, batch := range edits {
		e.Outbox.Dispatch(batch)
	}
	e.WakeRecorder()
	e.notify(m.Venue)
	return nil
}

// rewordOpen replaces the state of an engagement, if that is open.
func (c *Change) rewordOpen(id event.EngagementID, r engagement.Rewording) error {
	s := c.Lock(id)
	if s == nil {
		return nil
	}
	reworded, err := r.Apply(s)
	if err != nil {
		return err
	}
	st := c.step(id)
	if st.before, st.after = reworded, reworded; r.Stops(s) {
		return c.plan(st, engagement.Retract{})
	}
	return c.plan(st, nil)
}

// correctByEdit tells an open engagement that a message which it has read was edited.
func (c *Change) correctByEdit(id event.EngagementID, by event.Person, r engagement.Rewording) ([]delivery.Post, error) {
	s := c.Lock(id)
	if s == nil || s.Ending != nil || !s.TakesCorrections() || s.NobodyHasRead(r.Message) {
		return nil, nil
	}
	v := c.settings.ByID[s.Venue]
	edit := engagement.Correct{By: by, ByAdmin: v != nil && v.IsAdmin(by), To: s.Lead, Message: r.Message, Text: r.Text, Edited: true}
	if i := slices.IndexFunc(s.Corrections, func(c event.Corrected) bool { return c.Message == r.Message }); i >= 0 {
		edit.To, edit.Unaddressed = s.Corrections[i].To, s.Corrections[i].Unaddressed
	}
	return Acknowledge(s, edit.To, false, strconv.Itoa(len(s.Journal))), c.Apply(id, edit)
}

// rewordStored reads the journal within the write, since no lock covers one that has closed.
func (e *Engine) rewordStored(tx *store.Tx, id event.EngagementID, r engagement.Rewording, at time.Time) (none delivery.Batch, _ error) {
	journal, err := tx.Journal(id)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable && !errors.Is(err, store.ErrNotFound) {
		return none, err
	}
	old, replayErr := engagement.Replay(id, journal)
	if err != nil || replayErr != nil { // Retention has deleted it, or it is parked as unreadable.
		return none, nil
	}
	s, err := r.Apply(old)
	if err != nil {
		return none, err
	}
	row, err := tx.Engagement(id)
	if err != nil {
		return none, err
	}
	row.Title = titleOf(s)
	issue, issueErr := recorder.Reworded(old, s, at)
	batch, packErr := e.Outbox.Pack(at, e.rewordedPosts(old, s, r)...)
	if err := cmp.Or(issueErr, packErr); err != nil {
		return none, err
	}
	return batch, cmp.Or(tx.RewriteJournal(id, old.Journal, s.Journal), tx.UpdateEngagement(row), batch.Store(tx), tx.Enqueue(issue...))
}

// rewordedPosts returns the edits of an engagement's posts, and of its thread's title.
func (e *Engine) rewordedPosts(old, s *engagement.State, r engagement.Rewording) (edits []delivery.Post) {
	var admins []adapters.UserID
	if v := e.Roster().ByID[s.Venue]; v != nil {
		admins = adminsPresent(v, s.Opened)
	}
	posted := postsOf(old, 0, admins)
	for _, post := range postsOf(s, 0, admins) {
		if i := slices.IndexFunc(posted, func(p delivery.Post) bool { return p.Cause == post.Cause }); i >= 0 && posted[i].Text != post.Text {
			post.Edit, post.OnlyEdits = true, true
			edits = append(edits, post)
		}
	}
	if len(posted) > 0 && s.Origin.NewThread && titleOf(old) != titleOf(s) && !r.OnlyAdds() && s.Origin.Platform != string(config.Sandbox) {
		edits = append(edits, delivery.Post{
			Cause: string(s.ID) + "/title", Route: routeOf(s), OldTitle: titleOf(old),
			Content: store.Content{Endpoint: posted[0].Endpoint, Engagement: s.ID}, // The first post's bot started the thread.
		})
	}
	return edits
}

// noticesQuoting returns the edits of the recent answers to commands, such as !status, that show the start of a message.
func (e *Engine) noticesQuoting(ctx context.Context, m store.Message, r engagement.Rewording) (edits []delivery.Post, _ error) {
	const lookAhead = 500
	for _, at := range slices.Compact([]adapters.Location{m.Location, m.Location.TopLevel()}) {
		later, err := e.Store.Recent(ctx, at, m.Seq, math.MaxInt64, lookAhead)
		if err != nil {
			return nil, err
		}
		for _, notice := range later {
			if notice.Agent == "" || !notice.OutsideHistory || withoutExcerpts(notice.Text, r) == notice.Text {
				continue
			}
			key, inSandbox := strings.CutPrefix(string(notice.ID), delivery.SandboxPostPrefix)
			if !inSandbox {
				if key, err = e.Store.PostKey(ctx, notice.Seq); err != nil {
					return nil, err
				}
			}
			notice.Text = withoutExcerpts(notice.Text, r)
			edits = append(edits, delivery.Post{
				Key: key, Edit: true, OnlyEdits: true, Content: notice.Content,
				Route: delivery.Route{Venue: notice.Venue, Location: at, Entry: notice.Agent, EntryEndpoint: notice.Endpoint},
			})
		}
	}
	return edits, nil
}

// withoutExcerpts replaces the old words, and their start where that follows a colon and ends a line.
func withoutExcerpts(markdown string, r engagement.Rewording) string {
	unescaped := func(text string) string { return strings.ReplaceAll(text, `\`, "") }
	old, lines := unescaped(wording.Line(r.Old)), strings.Split(markdown, "\n")
	for i, line := range lines {
		for rest, found := line, true; found; {
			_, rest, found = strings.Cut(rest, ": ")
			if start, cut := strings.CutSuffix(unescaped(rest), "…"); start != "" && (start == old || cut && strings.HasPrefix(old, start)) {
				lines[i], found = strings.TrimSuffix(line, rest)+wording.Plain(r.Placeholder()), false
			}
		}
	}
	return r.Unquote(strings.Join(lines, "\n"))
}
