package inbox

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
)

// entry is an issue's body, or a comment.
type entry struct {
	adapters.Comment
	// Envelope is zero if there is none, or if the message cannot be parsed.
	envelope.Envelope
	parseErr error
	// key is empty unless a gateway wrote the entry. The account cannot tell that: a person may share it.
	key     string
	prose   string
	trusted bool
	// handled is set on a comment that has been dealt with.
	handled bool
	// denied is set if the venue that it would reach has the author in deny.
	denied bool
}

func entryOf(c adapters.Comment) entry {
	message, parseErr := envelope.Read(c.Body)
	p := entry{Comment: c, Envelope: message.Envelope, parseErr: parseErr, key: envelope.Key(c.Body), prose: message.Prose}
	if errors.Is(parseErr, envelope.ErrNoEnvelope) {
		p.parseErr, p.prose = nil, envelope.Prose(c.Body)
		if !strings.HasSuffix(strings.TrimSpace(c.Body), envelope.Marker(p.key)) {
			p.key = "" // It neither opens nor ends as a gateway's entry does, so it only quotes one.
		}
	}
	return p
}

func bodyOf(t adapters.IssueDetails) entry {
	return entryOf(adapters.Comment{Author: t.Author, Body: t.Body})
}

// counts reports whether an entry may start or answer anything.
func (p entry) counts() bool {
	return p.trusted && !p.handled && !p.denied && p.parseErr == nil && p.prose != ""
}

func (p entry) byAgent() bool { return p.Kind != "" || p.key != "" || p.Author.Bot }

func (p entry) byPerson() bool { return p.counts() && !p.byAgent() }

func (p entry) isClaim() bool {
	_, is := record.ClaimedRound(p.key)
	return is
}

// person is the author. No id in a chat looks like this one.
func (p entry) person() event.Person {
	return event.Person{ID: adapters.UserID(config.GitHubPrefix + strings.ToLower(p.Author.Login)), Name: p.Author.Login}
}

func (in *Inbox) isFromHere(p entry) bool {
	return strings.EqualFold(p.From, path.Base(string(in.repo)))
}

type writer struct {
	repo  adapters.Repo
	login string
}

func (in *Inbox) trusts(ctx context.Context, repo adapters.Repo, author adapters.Author) (bool, error) {
	who := writer{repo, strings.ToLower(author.Login)}
	if slices.Contains(in.GitHub.Inbox.Trusted, who.login) {
		return true, nil
	}
	if may, known := in.writers[who]; known {
		return may, nil
	}
	may, err := in.Tracker.MayWrite(ctx, repo, author.Login)
	if err == nil {
		in.writers[who] = may
	}
	return may, err
}

func (in *Inbox) denies(venue string, p entry) bool {
	v := in.Engine.Roster().ByID[venue]
	return v != nil && v.Denies(p.person())
}

// markDenied marks the comments that a venue ignores.
func (in *Inbox) markDenied(venue string, th thread) {
	for i := range th {
		th[i].denied = in.denies(venue, th[i])
	}
}

// thread is an issue's comments, oldest first.
type thread []entry

// read returns an issue's thread. Of the comments up to the one last handled, only those with a key have
// their trust looked up.
func (in *Inbox) read(ctx context.Context, issue adapters.Issue, handled int64) (thread, error) {
	comments, err := in.Tracker.Comments(ctx, issue)
	th := make(thread, len(comments))
	for i, c := range comments {
		p := entryOf(c)
		p.prose = in.Engine.Roster().Mask.Text(p.prose) // Notices cut it.
		if p.handled = c.ID <= handled; err == nil && (!p.handled || p.key != "") {
			p.trusted, err = in.trusts(ctx, issue.Repo, c.Author)
		}
		th[i] = p
	}
	return th, err
}

// below returns the comments after ours with a key. Anyone can foresee a key, so the author matters.
func (th thread) below(key string) thread {
	i := slices.IndexFunc(th, func(p entry) bool { return key != "" && p.key == key && p.mayClaim() })
	if i < 0 {
		return nil
	}
	return th[i+1:]
}

func (th thread) where(keep func(entry) bool) thread {
	return slices.DeleteFunc(slices.Clone(th), func(p entry) bool { return !keep(p) })
}

func (th thread) lastID() int64 {
	if len(th) == 0 {
		return 0
	}
	return th[len(th)-1].ID
}

// mayClaim takes in any app, which has no permission to look up, and acts only where it was installed.
func (p entry) mayClaim() bool { return p.trusted || p.Author.Bot }

// claimant returns the key of a round's earliest claim, if it has one. Ours counts whoever we are,
// but a stranger's copy of it does not move it up.
func (th thread) claimant(round record.Round, ours string) string {
	if slices.ContainsFunc(th, func(p entry) bool { return p.key == ours && p.mayClaim() }) {
		ours = ""
	}
	for _, p := range th {
		if claimed, is := record.ClaimedRound(p.key); is && claimed == round && (p.mayClaim() || p.key == ours) {
			return p.key
		}
	}
	return ""
}

// history is what the rounds of work on an issue have come to.
type history struct {
	// round is the current one, and last the final message that began it.
	round record.Round
	last  record.Final
	// passes are the engagements that left the issue ready since a person last spoke.
	passes []event.EngagementID
}

func (th thread) history() (h history) {
	for _, p := range th {
		if final, is := record.FinalOf(p.key); is && p.mayClaim() {
			if h.round, h.last = record.Round(p.ID), final; final.Fate == event.IssueReady {
				h.passes = append(h.passes, final.Engagement)
			}
		} else if p.byPerson() {
			h.passes = nil
		}
	}
	return h
}
