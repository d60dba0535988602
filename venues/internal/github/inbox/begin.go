package inbox

import (
	"context"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// How many bytes of a thread's latest comments a lead is given, and how many characters of a title a room.
const (
	maxCommentBytes = 24 << 10
	titleRunes      = 120
)

// duties tell the lead what the receiver of each kind owes.
var duties = map[envelope.Kind]string{
	"":                            "Do what it asks, or triage it.",
	envelope.KindPlatformRequest:  "It asks for something that this repository does not do. Triage it, and give your verdict.",
	envelope.KindVerdict:          "It is the answer to a request from this repository. Act on it: use what it offers, drop the workaround, or wait.",
	envelope.KindUpgradeAvailable: "It announces a release that breaks nothing. Upgrade if it is convenient, and retire the workarounds that it lists.",
	envelope.KindBreakingChange:   "It announces a release that breaks this repository. Follow its migration steps before any upgrade.",
	envelope.KindFinding:          "It reports something broken. Reproduce that first, then fix it or triage it.",
	envelope.KindHandoff:          "It hands over work that is partly done. Go on from the point that it states.",
}

// begin opens the engagement of a claim that has won. It sees no stranger's comment, and nothing of
// the chat, whose words could otherwise end up on the issue.
func (in *Inbox) begin(ctx context.Context, w store.Watch, th thread) error {
	t, err := in.Tracker.Details(ctx, w.Issue())
	if err != nil {
		return err
	}
	t.Title = in.Engine.Roster().Mask.Text(t.Title) // The notice cuts it.
	body, claim := bodyOf(t), *w.Claim
	in.markDenied(string(in.GitHub.Inbox.Venue), th)
	isContext := func(p entry) bool {
		if final, is := record.FinalOf(p.key); is {
			return p.trusted || p.Author.Bot && final.Engagement == w.Engagement
		}
		return p.counts() && !p.isClaim() && p.Kind != envelope.KindBlocked
	}
	w.Claim, w.Heard = nil, th.lastID()
	request := intake.ExternalRequest{
		Venue: string(in.GitHub.Inbox.Venue), ID: adapters.MessageID("github-" + claim.Key), From: body.person(), Rule: intake.FromIssue,
		Text: brief(t, body, th.where(isContext)), Notice: fmt.Sprintf("Taking up %s, %s.", link(t), wording.Code(wording.Excerpt(t.Title, titleRunes))),
		Issue: &intake.IssueWork{
			Assignment: event.Assignment{Repo: w.Repo, Number: w.Number, Project: claim.Project, PullRequest: t.PullRequest}, Link: t.Issue, Watch: w,
		},
	}
	if body.byAgent() {
		request.Bounds.Withheld = []string{engagement.ToolGitHubMessage}
	}
	if claim.Unblocks {
		earlier, err := in.stateOf(ctx, w.Engagement)
		if err != nil {
			return err
		}
		request.Follows = in.sameCopy(earlier)
	}
	_, err = in.Intake.Request(ctx, request)
	return err
}

// brief is the request that the lead reads.
func brief(t adapters.IssueDetails, body entry, th thread) string {
	what := "issue"
	if t.PullRequest {
		what = "pull request"
	}
	kind := body.Kind
	if kind != "" {
		what += fmt.Sprintf(", a %s from the repository %s", kind, body.From)
	} else if isFormRequest(t) {
		kind = envelope.KindPlatformRequest
		what += fmt.Sprintf(", a %s", kind)
	}
	return fmt.Sprintf("%s#%d: %s\n\n%s\n\n%sThat is a GitHub %s. %s End by calling %s, then reply: your reply is posted there.",
		t.Repo, t.Number, t.Title, body.prose, th.quoted(), what, duties[kind], engagement.ToolResolveIssue)
}

// quoted returns the latest comments that fit, and always the last, each under its author's name.
func (th thread) quoted() string {
	first := len(th)
	for room := maxCommentBytes; first > 0 && (first == len(th) || len(th[first-1].prose) <= room); first-- {
		room -= len(th[first-1].prose)
	}
	var b strings.Builder
	if first > 0 {
		fmt.Fprintf(&b, "(%s left out.)\n\n", wording.Count(int64(first), "earlier comment"))
	}
	for _, p := range th[first:] {
		fmt.Fprintf(&b, "%s commented:\n%s\n\n", p.Author.Login, p.prose)
	}
	return b.String()
}

// referToPeople tells the room of a blocked message, without its words: no model is to read those.
func (in *Inbox) referToPeople(ctx context.Context, t adapters.IssueDetails, body entry, project int) error {
	_, err := in.Intake.Request(ctx, intake.ExternalRequest{
		Venue: string(in.GitHub.Inbox.Venue), ID: adapters.MessageID(fmt.Sprintf("github-blocked-%d", t.Number)), From: body.person(), Rule: intake.FromIssue,
		Text: t.URL, Notice: needsPerson(t, body), NoticeOnly: true,
	})
	if err != nil {
		return err
	}
	return in.Recorder.Write(ctx, func() error { return in.mark(ctx, t.Issue, project, envelope.LabelBlocked, adapters.ColumnInReview) })
}

func needsPerson(t adapters.IssueDetails, p entry) string {
	return fmt.Sprintf("%s is blocked, and needs a person to decide: %s", wording.Code(p.From), link(t))
}

func link(t adapters.IssueDetails) string { return fmt.Sprintf("[%s#%d](%s)", t.Repo, t.Number, t.URL) }
