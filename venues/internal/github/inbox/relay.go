package inbox

import (
	"context"
	"fmt"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// relay posts a GitHub message's link in the thread that sent it, and then what other agents answer.
func (in *Inbox) relay(ctx context.Context, w store.Watch, t adapters.IssueDetails, th thread) error {
	if w.Version == "" {
		// The title stays out: it may be a stranger's, and models read the thread.
		if err := in.report(ctx, w, "The message is on "+link(t)+"."); err != nil {
			return err
		}
	}
	in.markDenied(w.Sender.Venue, th)
	if w.Sender.Replied {
		th = th.below(w.Sender.Key)
	}
	for _, p := range th {
		if ours := p.key != "" && in.isFromHere(p); !p.counts() || p.Kind == "" || p.isClaim() || ours {
			continue
		}
		e := requestFor(w.Sender.Venue, w.Sender.Origin, p)
		e.Text, e.Notice, e.NoticeOnly = t.URL, needsPerson(t, p), true
		if p.Kind != envelope.KindBlocked {
			e.Notice = fmt.Sprintf("%s answers on %s, with a %s (%s):\n\n%s", wording.Code(p.From), link(t), p.Kind, p.Status, shortened(p.prose))
		}
		if _, err := in.submit(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// reportRefusal tells the thread that sent a GitHub message that it was given up.
func (in *Inbox) reportRefusal(ctx context.Context, w store.Watch) error {
	in.Engine.TellAdmins(w.Sender.Venue, "github", fmt.Sprintf("A message to %s was not delivered: %s. Once that is fixed, `greenroom outbox retry` sends it.",
		w.Repo, wording.Code(w.Sender.Refusal)))
	notice := fmt.Sprintf("The message to %s was not delivered. I have kept it, so ask an admin to find out why and send it.", w.Repo)
	if err := in.report(ctx, w, notice); err != nil {
		return err
	}
	return in.forget(ctx, w)
}

// report tells the thread that sent a GitHub message, once, what happened to it.
func (in *Inbox) report(ctx context.Context, w store.Watch, notice string) error {
	e := requestFor(w.Sender.Venue, w.Sender.Origin, entryOf(adapters.Comment{Author: adapters.Author{Login: "GitHub"}}))
	e.ID, e.Text, e.Notice, e.NoticeOnly = adapters.MessageID("github-"+w.ID()), string(w.Repo), notice, true
	_, err := in.submit(ctx, e)
	return err
}
