package engagement_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func files(n int) (made []event.Attachment) {
	for i := range n {
		made = append(made, scenario.File(fmt.Sprintf("f%d.txt", i+1)))
	}
	return made
}

func attach(p *scenario.Play, agent agents.Name, attachments ...event.Attachment) scenario.Step {
	p.Calls(agent, readFile("a"))
	return p.Reports(agent, engagement.Report{Attachments: attachments})
}

func TestOnlyAToolMakesAnAttachment(t *testing.T) {
	p := beginAsked(t)
	p.Replies(builder, "See ![plan](/etc/passwd), https://example.com/a.png and [attachment 1] a.png")
	p.Replies(planner, "See src/a.go")
	equal(t, "files", p.Root().Result.Files, event.Files{})
}

func TestFilesReturnWithAResultAndJoinTheReplyOnce(t *testing.T) {
	link := event.Attachment{Name: "chart.png", URL: "https://example.com/chart.png"}
	both := []event.Attachment{scenario.File("plan.md"), link}
	p := beginAsked(t)
	p.Calls(builder, delegate(reviewer, "Draw it"))
	p.Replies(builder, "Started.")
	attach(p, reviewer, both...)
	p.Replies(reviewer, "Drawn.")

	note := resultFor(t, planner, p.Replies(builder, "Here.")).Text
	says(t, note, "[attachment 1] plan.md", "[attachment 2] chart.png")
	equal(t, "shows the content's address", strings.Contains(note, link.URL) || strings.Contains(note, string(both[0].Blob)), false)

	p.Calls(planner, scenario.FollowUp(2, "Again, and the notes"))
	attach(p, builder, link, scenario.File("notes.md"))
	p.Replies(builder, "Here.")
	p.Replies(planner, "Attached.")
	equal(t, "files", p.Root().Result.Files, event.Files{Attached: append(both, scenario.File("notes.md"))})
}

func TestATellReturnsNoFiles(t *testing.T) {
	p := begin(t)
	p.Calls(planner, tell(builder, "Draw it"))
	attach(p, builder, files(1)...)
	p.Replies(builder, "Drawn.")
	p.Replies(planner, "Told.")
	equal(t, "files", p.Root().Result.Files, event.Files{})
}

func TestTenAttachmentsBecomeEightAndANote(t *testing.T) {
	ten := files(10)
	want := event.Files{Attached: ten[:8], LeftOut: []string{"f9.txt", "f10.txt"}}
	const note = "Left out, as a reply takes at most 8: f9.txt, f10.txt."
	t.Run("from one tool", func(t *testing.T) {
		p := beginAsked(t)
		says(t, resultFor(t, builder, attach(p, builder, ten...)).Text, "[attachment 8] f8.txt", note)
		says(t, resultFor(t, planner, p.Replies(builder, "Here.")).Text, "[attachment 8] f8.txt", note)
		p.Replies(planner, "Here.")
		equal(t, "files", p.Root().Result.Files, want)
	})
	t.Run("from two agents", func(t *testing.T) {
		p := begin(t)
		p.Calls(planner, ask(builder, "Five"), ask(reviewer, "Five"))
		attach(p, builder, ten[:5]...)
		attach(p, reviewer, ten[5:]...)
		p.Replies(builder, "Here.")
		says(t, resultFor(t, planner, p.Replies(reviewer, "Here.")).Text, "[attachment 6] f6.txt", note)
		p.Replies(planner, "Here.")
		equal(t, "files", p.Root().Result.Files, want)
	})
}

func TestAFileOutsideItsProducersAuthorityIsJournaled(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Terms(builder).Authority.Files = []string{"src"} })
	equal(t, "the asker may read it", p.AuthorityNow(p.Policy, 1).AllowsPath("keys"), true)
	equal(t, "the producer may read it", p.AuthorityNow(p.Policy, 2).AllowsPath("keys"), false)
	p.Calls(builder, readFile("src/a"))
	step := p.Reports(builder, engagement.Report{Text: "Made.", Denied: []string{"keys is outside"}})
	equal(t, "refusal", scenario.One[event.Refused](t, step.Added),
		event.Refused{Rule: guard.Authority, Mail: 2, From: builder, Tool: scenario.ReadFile, Reason: "keys is outside"})
	says(t, resultFor(t, builder, step).Text, "Made.", "keys is outside")
}

func TestAPersonsFilesReachTheLead(t *testing.T) {
	text := event.Attachment{Name: "a.json", MediaType: "application/json; charset=utf-8", Size: 4000, Blob: "1"}
	image := event.Attachment{Name: "a.png", MediaType: "image/png", Size: 1 << 20, Blob: "2"}
	other := event.Attachment{Name: "a.zip", MediaType: "application/zip", Size: 1 << 20, Blob: "3"}
	p := scenario.New(t)
	p.Open("Look", text, image, other)
	equal(t, "files", p.Root().Attachments, []event.Attachment{text, image, other})
	equal(t, "tokens of the prompt, the word, the text and the image", callInFlight(p, planner).InputTokens, 100+1+1000+1200)

	p.Calls(planner, scenario.Escalate("Have you a mock-up?"))
	mail := scenario.One[event.MailSent](t, p.Answer("Here", image).Added)
	equal(t, "receiver", mail.To, planner)
	equal(t, "files of an answer", mail.Attachments, []event.Attachment{image})
}
