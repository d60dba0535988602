package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestTheInboxTakesWhatEnvelopeCheckCallsValid(t *testing.T) {
	t.Parallel()
	const handoff = "<!-- plenipo-agent kind=handoff from=shop ref=shop#4 status=open -->\r\n\r\n"
	messages := []struct {
		body string
		exit int
		says string
	}{
		{handoff + "Adds export.\r\n\r\nCloses #4\r\n\r\n## Tests\r\n\r\nAll pass.", 0, "Advice: if this hands over unfinished work"},
		{"<!-- plenipo-agent kind=verdict from=platform status=answered -->\nUse the template.", 0, "Advice: add ref="},
		{handoff + "<!-- Describe your change. -->", 1, "no prose"},
		{"\n\uFEFF" + handoff, 1, "no prose"},
		{"<!-- plenipo-agent kind=handoff from=shop -->\nAdds export.", 1, "status is missing"},
	}
	hub := newGitHubSite(t)
	site := hub.site(fakemodel.New(t, inboxResolving("done", "done")))
	for _, m := range messages {
		wantRun(t, site.RunWithInput(m.body, "envelope", "check"), m.exit, m.says)
		hub.AddIssue(rig.Repo, fakegithub.Issue{Author: inboxWriter, Title: "Export", Body: m.body, PullRequest: true, Labels: []string{envelope.LabelReady}})
	}
	site.Serve()
	hub.settle(rig.Repo)
	for i, m := range messages {
		if m.exit == 0 {
			taken := hub.AwaitIssue(i+1, labelledOnly(envelope.LabelBlocked))
			wantPhrases(t, "an open pull request", fmt.Sprint(taken.Comments), "Outcome: Approval-required", "then merge or close it")
		} else {
			inboxWant(t, hub.AwaitIssue(i+1, labelledOnly(envelope.LabelReady)), "")
		}
	}
}

// formRequest opens an issue as Plenipo's form does: with two labels, whoever fills it in, and no envelope.
func (h gitHubSite) formRequest(author string, moreLabels ...string) int {
	return h.AddIssue(rig.Repo, fakegithub.Issue{
		Author: author, Title: "[platform-request] Row actions", Body: "### Capability needed\n\nActions on a tab's rows",
		Labels: append([]string{"platform-request", "Needs-Triage"}, moreLabels...),
	})
}

func TestARequestFromTheFormIsTriaged(t *testing.T) {
	t.Parallel()
	for name, inbox := range map[string]string{"labels": inboxInbox, "board": "inbox: {venue: room, project: 3}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub, model := newGitHubSite(t), fakemodel.New(t, inboxResolving("answered", "done"))
			ignored := []int{hub.formRequest(inboxStranger), hub.formRequest(inboxWriter, envelope.LabelInProgress), hub.formRequest(inboxWriter, "triage:needs-info")}
			for _, label := range []string{"needs-triage", "platform-request"} {
				ignored = append(ignored, hub.AddIssue(rig.Repo, fakegithub.Issue{Author: inboxWriter, Title: "Other", Body: "Please", Labels: []string{label}}))
			}
			before, request := hub.Issues(rig.Repo), hub.formRequest(inboxWriter)
			rig.NewSite(t, rig.SandboxYAML(model)+rig.GitHubYAML(hub.URL, inboxPolling, inbox)).Serve()

			issue := hub.AwaitClosed(request)
			if inboxWant(t, issue, "handoff/accepted verdict/answered"); !slices.Equal(issue.Labels, []string{"platform-request", envelope.LabelDone}) {
				t.Errorf("the request is labelled %q", issue.Labels)
			}
			inboxWantText(t, model.Calls()[0].Last().Text, "Actions on a tab's rows", "Triage it, and give your verdict")
			hub.settle(rig.Repo)
			for _, number := range ignored {
				if got := hub.Issues(rig.Repo)[number-1]; len(got.Comments) > 0 || !slices.Equal(got.Labels, before[number-1].Labels) {
					t.Errorf("issue %d was touched: %+v", number, got)
				}
			}
		})
	}
}

func TestARequestFromTheFormWaitsForAPerson(t *testing.T) {
	t.Parallel()
	hub := newGitHubSite(t)
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if call.Mentions("Go ahead") {
			return inboxResolving("accepted", "ready")(call)
		}
		return inboxResolving("answered", "human")(call)
	})
	request := hub.formRequest(inboxWriter)
	hub.site(model).Serve()
	awaitLabels := func(modelCalls int, labels ...string) {
		t.Helper()
		hub.AwaitIssue(request, func(i fakegithub.Issue) bool { return slices.Equal(i.Labels, labels) })
		if hub.settle(rig.Repo); model.Count() != modelCalls {
			t.Fatalf("there were %d model calls, want %d", model.Count(), modelCalls)
		}
	}
	awaitLabels(2, "platform-request", "Needs-Triage", envelope.LabelBlocked)
	hub.say(request, inboxWriter, "Go ahead")
	awaitLabels(4, "platform-request", envelope.LabelReady)
}

func TestTheNextStepOfAClosedIssueWorks(t *testing.T) {
	t.Parallel()
	hub := newGitHubSite(t)
	hub.site(fakemodel.New(t, inboxResolving("done", "done"))).Serve()
	number := hub.offer("Please")
	inboxWantText(t, inboxLast(hub.AwaitClosed(number)), "reopen this issue, say why, and label it `agent:needs-triage`")

	hub.Edit(rig.Repo, number, func(i *fakegithub.Issue) { i.Closed = false })
	hub.say(number, inboxWriter, "The header is missing")
	hub.AddLabel(rig.Repo, number, envelope.LabelNeedsTriage)
	inboxWant(t, hub.AwaitClosed(number), "handoff/accepted verdict/done handoff/accepted verdict/done")
}
