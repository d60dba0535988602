package pulltool

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	maxFilesListed = 100
	verdictRunes   = 300
)

// summary is what a person decides on, beside the diff. What matters most comes first.
func (p proposal) summary() string {
	var action string
	switch branch := wording.Code(p.Branch); {
	case p.repo == "":
		action = fmt.Sprintf("Push to the branch %s. If the repository refuses the push, post a patch here", branch)
	case p.Update:
		action = fmt.Sprintf("Add a commit to %s, and update its pull request in %s", branch, wording.Code(string(p.repo)))
	case slices.ContainsFunc(p.text.Work, func(s *engagement.State) bool { return s.PullRequest != nil }):
		action = fmt.Sprintf("Update the text of the pull request from %s in %s, with no new commit", branch, wording.Code(string(p.repo)))
	default:
		action = fmt.Sprintf("Push %s, and open its pull request to %s in %s", branch, wording.Code(p.Base), wording.Code(string(p.repo)))
	}
	parts := []string{action + ". The title is " + agents.Code(p.title) + ".", "**Checks:** " + p.checks(), "**Review:** " + p.review(), p.files()}
	if len(p.Diff) > agents.MaxToolResultBytes {
		parts = append(parts, "**The diff is over 256 KiB, and its end is not shown.**")
	}
	if p.repo != "" {
		parts = append(parts, "**To be published,** with an envelope, the record's link and the next step:\n"+wording.Fence(p.text.Account(p.repo)))
	}
	return strings.Join(parts, "\n\n")
}

func (p proposal) checks() string {
	var lines []string
	for _, c := range p.text.Evidence().Checks {
		result := "passed"
		if c.ExitCode != 0 {
			result = fmt.Sprintf("**failed**, with exit code %d", c.ExitCode)
		}
		lines = append(lines, wording.Code(c.Tool)+" "+result+c.Note())
	}
	if len(lines) == 0 {
		return "none was run."
	}
	return strings.Join(lines, "; ") + "."
}

func (p proposal) review() string {
	var lines []string
	for _, v := range p.text.Evidence().Verdicts {
		lines = append(lines, fmt.Sprintf("%s, on %s: %s", v.Agent, p.text.Age(v), wording.Code(wording.Excerpt(v.Text, verdictRunes))))
	}
	if len(lines) == 0 {
		return "no other agent has read the diff."
	}
	return strings.Join(lines, "; ")
}

func (p proposal) files() string {
	listed := strings.Join(p.Files[:min(len(p.Files), maxFilesListed)], "\n")
	if more := len(p.Files) - maxFilesListed; more > 0 {
		listed += fmt.Sprintf("\nand %d more", more)
	}
	return fmt.Sprintf("**%s:**\n%s", wording.Count(int64(len(p.Files)), "file"), wording.Fence(listed))
}
