package anthropic

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

type block = sdk.ContentBlockParamUnion

// breakpoint asks that the prompt be cached up to and including the part that has it.
var breakpoint = sdk.NewCacheControlEphemeralParam()

func newRequest(model string, c *call) sdk.MessageNewParams {
	r := sdk.MessageNewParams{Model: model, MaxTokens: c.MaxOutputTokens}
	setThinking(&r, c)
	tools := c.Tools
	if len(tools) == 0 {
		// Earlier calls need their tools declared, though none may be called now.
		if tools = toolsUsed(c.Messages); tools != nil {
			r.ToolChoice.OfNone = new(sdk.NewToolChoiceNoneParam())
		}
	}
	for _, spec := range tools {
		tool := sdk.ToolParam{Name: spec.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](provider.Schema(spec.Parameters))}
		if spec.Description != "" {
			tool.Description = sdk.String(spec.Description)
		}
		r.Tools = append(r.Tools, sdk.ToolUnionParam{OfTool: &tool})
	}
	if !provider.Blank(c.System) {
		r.System = []sdk.TextBlockParam{{Text: c.System, CacheControl: breakpoint}} // The tools come before it in the prompt.
	} else if n := len(r.Tools); n > 0 {
		r.Tools[n-1].OfTool.CacheControl = breakpoint
	}

	var turn []block
	for i, m := range c.Messages {
		turn = append(turn, blocks(m, c.WithoutOpaque)...)
		byAssistant := m.Role == agents.RoleAssistant
		if i+1 == len(c.Messages) {
			if cache := turn[len(turn)-1].GetCacheControl(); cache != nil {
				*cache = breakpoint
			}
		} else if byAssistant == (c.Messages[i+1].Role == agents.RoleAssistant) {
			continue // Results and user messages in a row are one turn.
		}
		if byAssistant {
			r.Messages = append(r.Messages, sdk.NewAssistantMessage(turn...))
		} else {
			r.Messages = append(r.Messages, sdk.NewUserMessage(turn...))
		}
		turn = nil
	}
	return r
}

func toolsUsed(messages []agents.Message) []agents.ToolSpec {
	var tools []agents.ToolSpec
	for _, m := range messages {
		for _, call := range m.ToolCalls {
			if !slices.ContainsFunc(tools, func(t agents.ToolSpec) bool { return t.Name == call.Name }) {
				tools = append(tools, agents.ToolSpec{Name: call.Name})
			}
		}
	}
	return tools
}

func blocks(m agents.Message, withoutThinking bool) []block {
	switch m.Role {
	case agents.RoleTool:
		return []block{sdk.NewToolResultBlock(m.CallID, m.Text, m.IsError)}
	case agents.RoleAssistant:
		return assistantBlocks(m, withoutThinking)
	default:
		var blocks []block
		for _, image := range m.Images {
			if len(image.Data) > 0 {
				blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
			} else {
				blocks = append(blocks, sdk.NewImageBlock(sdk.URLImageSourceParam{URL: image.URL}))
			}
		}
		for _, pdf := range m.PDFs {
			document := sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: base64.StdEncoding.EncodeToString(pdf.Data)})
			document.OfDocument.Title = sdk.String(pdf.Name)
			blocks = append(blocks, document)
		}
		return append(blocks, sdk.NewTextBlock(m.Text))
	}
}

// assistantBlocks rebuilds an answer. Its thinking returns unchanged to the places where the model
// wrote it, among the text and the calls that the transcript holds now.
func assistantBlocks(m agents.Message, withoutThinking bool) []block {
	var layout []sdk.ContentBlockUnion
	if m.Opaque.API != opaqueAPI || withoutThinking || json.Unmarshal(m.Opaque.Data, &layout) != nil {
		layout = nil
	}
	var blocks []block
	calls := m.ToolCalls
	sameText := strings.TrimSpace(textOf(layout)) == strings.TrimSpace(m.Text)
	textDue := !sameText && m.Text != ""
	for _, b := range layout {
		switch {
		case isThinking(b):
			blocks = append(blocks, param.Override[block](json.RawMessage(b.RawJSON())))
		case b.Type == "text" && sameText && !provider.Blank(b.Text):
			blocks = append(blocks, sdk.NewTextBlock(b.Text))
		case b.Type == "text" && textDue:
			blocks, textDue = append(blocks, sdk.NewTextBlock(m.Text)), false
		case b.Type == "tool_use" && len(calls) > 0:
			blocks, calls = append(blocks, toolUse(calls[0])), calls[1:]
		}
	}
	if textDue {
		blocks = append(blocks, sdk.NewTextBlock(m.Text))
	}
	for _, call := range calls {
		blocks = append(blocks, toolUse(call))
	}
	return blocks
}

func toolUse(call agents.ToolCall) block {
	return sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name)
}
