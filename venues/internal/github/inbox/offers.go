package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// maxRunning issues are worked on at once, and maxOpen are held, counting those that wait for a person.
	maxRunning, maxOpen = 4, 20
	// maxPasses is how often an issue may be left agent:ready before a person must speak.
	maxPasses = 2
)

// offer is an issue that its label or its column offers as work.
type offer struct {
	offerID
	// issue is nil for a card.
	issue *adapters.IssueDetails
}

type offerID struct {
	number int
	// project is zero if a label makes the offer.
	project int
	version string
}

// versionOf differs whenever an issue does in a way that matters. Its time alone has only whole seconds.
func versionOf(t adapters.IssueDetails) string {
	return fmt.Sprint(t.UpdatedAt.Unix(), t.Comments, t.Closed, t.Labels)
}

func (in *Inbox) takeWork(ctx context.Context) error {
	all, err := in.Store.Watches(ctx)
	if err != nil {
		return err
	}
	room, watches := in.capacity(all), map[string]store.Watch{}
	if room <= 0 || in.withinLimits("") != nil {
		return nil
	}
	for _, w := range all {
		watches[w.ID()] = w
	}
	offers, complete := in.offers(ctx)
	skipped := map[offerID]bool{}
	if !complete { // What a failed list holds has not gone, and need not be looked at again.
		maps.Copy(skipped, in.skipped)
	}
	for _, o := range offers {
		if skipped[o.offerID] = in.skipped[o.offerID]; skipped[o.offerID] || room == 0 {
			continue
		}
		w := store.Watch{Repo: in.repo, Number: o.number}
		if known, ok := watches[w.ID()]; ok {
			w = known
		}
		skipped[o.offerID] = in.try(ctx, w.ID(), func() error { return in.consider(ctx, o, &w) })
		if w.Claim != nil && watches[w.ID()].Claim == nil {
			watches[w.ID()], room = w, room-1
		}
	}
	in.skipped = skipped
	return nil
}

// room returns how many more issues may be claimed now.
func (in *Inbox) capacity(watches []store.Watch) int {
	running, open := 0, 0
	for _, w := range watches {
		s := in.Engine.State(w.Engagement)
		if w.Claim != nil || w.Sender == nil && s != nil && s.OwesVerdict() {
			if open++; s == nil || s.Phase() == engagement.Running {
				running++
			}
		}
	}
	return min(maxRunning-running, maxOpen-open)
}

// withinLimits keeps an issue unclaimed, and so free for others, while the venue is at a limit.
func (in *Inbox) withinLimits(user adapters.UserID) error {
	switch venue := in.Engine.Roster().ByID[string(in.GitHub.Inbox.Venue)]; {
	case venue == nil:
		return errLater
	case in.Engine.LimitReached(venue, user, venue.Entry, false) != nil:
		return intake.ErrOverLimit
	default:
		return nil
	}
}

// offers lists the labelled issues, oldest first, and then the board's cards in build order.
func (in *Inbox) offers(ctx context.Context) (offers []offer, complete bool) {
	complete = true
	for _, label := range []string{envelope.LabelNeedsTriage, envelope.LabelPlatformRequest, envelope.LabelReady} {
		complete = in.try(ctx, "list "+label, func() error {
			issues, err := in.Tracker.Labelled(ctx, in.repo, label)
			for i, t := range issues {
				if isOffered(t) {
					offers = append(offers, offer{offerID{number: t.Number, version: fmt.Sprint(versionOf(t), len(t.Body))}, &issues[i]})
				}
			}
			return err
		}) && complete
	}
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Compare(a.number, b.number) })
	offers = slices.CompactFunc(offers, func(a, b offer) bool { return a.number == b.number })
	if project := in.GitHub.Inbox.Project; project != 0 {
		complete = in.try(ctx, "read the board", func() error {
			cards, err := in.Tracker.ReadyCards(ctx, in.repo, project)
			for _, card := range cards {
				offers = append(offers, offer{offerID: offerID{card.Number, project, card.UpdatedAt.String()}})
			}
			return err
		}) && complete
	}
	return offers, complete
}

// projectOf returns the project board that tracks an issue: none tracks a message or a request from another repository.
func (in *Inbox) projectOf(t adapters.IssueDetails, body entry) int {
	if (body.Kind != "" || isFormRequest(t)) && !in.isFromHere(body) {
		return 0
	}
	return in.GitHub.Inbox.Project
}

// consider claims an offer, if it is work for us. Then w has the claim.
func (in *Inbox) consider(ctx context.Context, o offer, w *store.Watch) (err error) {
	if w.Claim != nil || in.Engine.State(w.Engagement) != nil {
		return errLater
	}
	if o.issue == nil {
		o.issue = new(adapters.IssueDetails)
		if *o.issue, err = in.Tracker.Details(ctx, w.Issue()); errors.Is(err, adapters.ErrIssueGone) {
			return nil
		} else if err != nil {
			return err
		}
	}
	body := bodyOf(*o.issue)
	if isRecord := body.key != "" && !record.IsGitHubMessageKey(body.key); isRecord || in.projectOf(*o.issue, body) != o.project {
		return nil
	}
	if err := in.withinLimits(body.person().ID); err != nil {
		return err
	}
	if body.trusted, err = in.trusts(ctx, in.repo, body.Author); err != nil {
		return err
	}
	body.denied = in.denies(string(in.GitHub.Inbox.Venue), body)
	switch {
	case !body.counts():
		in.Logger.InfoContext(ctx, "an issue is left alone", "issue", w.ID(), "author", body.Author.Login,
			"trusted", body.trusted, "denied", body.denied, "empty", body.prose == "", "envelope_error", body.parseErr)
		return nil
	case body.Kind == envelope.KindBlocked:
		return in.referToPeople(ctx, *o.issue, body, o.project)
	}
	th, err := in.read(ctx, w.Issue(), 0)
	if err != nil {
		return err
	}
	in.markDenied(string(in.GitHub.Inbox.Venue), th)
	if h := th.history(); len(h.passes) >= maxPasses || slices.Contains(h.passes, w.Engagement) {
		return nil
	}
	return in.claim(ctx, w, th, store.Claim{Project: o.project})
}
