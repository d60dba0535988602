package rig

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
)

// Room is the id of the venue in SandboxYAML.
const Room = "room"

const promptPrefix = "You play "

// ModelsYAML is the part of a venues file, from "ai:" on, that makes a fake the default model.
func ModelsYAML(model *fakemodel.Server) string {
	return fmt.Sprintf("ai:\n  models:\n    default: {api: openai, baseUrl: %q, apiKey: %q, model: fake}\n", model.URL, fakemodel.Key)
}

// SandboxYAML is a venues file with the team in the sandbox venue Room. Each setting is a line of
// the venue, such as "visibility: summary". Further keys of ai, then of the file, can be appended.
func SandboxYAML(model *fakemodel.Server, settings ...string) string {
	return ModelsYAML(model) + `  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      members: [{agent: planner, aliases: [pm]}, {agent: builder}, {agent: reviewer}]
      ` + strings.Join(settings, "\n      ") + "\n"
}

// AgentOf names the agent of a Site that a call is for.
func AgentOf(call fakemodel.Call) string {
	first, _, _ := strings.Cut(call.System, "\n")
	return strings.TrimPrefix(first, promptPrefix)
}

// Ask is a call of the ask tool.
func Ask(agent, question string) fakemodel.ToolCall {
	return fakemodel.Tool("ask", map[string]string{"agent": agent, "question": question})
}

// The texts of the standard engagement.
const (
	Draft  = "Here is a draft."
	Review = "The draft is sound."
	Answer = "Here is the plan."
)

// Standard plays the standard engagement in five calls: the planner asks the builder, asks the
// reviewer, and answers.
func Standard(call fakemodel.Call) fakemodel.Reply {
	switch results := call.Results(); {
	case AgentOf(call) == "builder":
		return fakemodel.Say(Draft)
	case AgentOf(call) == "reviewer":
		return fakemodel.Say(Review)
	case len(results) == 0:
		return fakemodel.Use(Ask("builder", "Please draft it."))
	case strings.Contains(results[0].Text, Draft):
		return fakemodel.Use(Ask("reviewer", "Please review it."))
	default:
		return fakemodel.Say(Answer)
	}
}

// MailOf returns the text of the mail or result that a call's last message brings, or "".
func MailOf(call fakemodel.Call) string {
	_, tagged, _ := strings.Cut(call.Last().Text, "<mail ")
	_, mail, _ := strings.Cut(tagged, ">\n")
	mail, _, _ = strings.Cut(mail, "\n</mail>")
	return mail
}
