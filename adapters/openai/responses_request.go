package openai

import (
	"encoding/json"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// outputPlace is one item of a response, as it is stored: a reasoning item whole, or only the place
// of a message or a call, which the transcript holds.
type outputPlace struct {
	Reasoning json.RawMessage                 `json:"reasoning,omitempty"`
	Text      bool                            `json:"text,omitempty"`
	Phase     responses.EasyInputMessagePhase `json:"phase,omitempty"`
	Call      bool                            `json:"call,omitempty"`
}

type inputItem = responses.ResponseInputItemUnionParam

func newResponsesRequest(model string, call *responsesCall) responses.ResponseNewParams {
	r := responses.ResponseNewParams{Model: model, Store: param.NewOpt(false)}
	r.Reasoning.Effort = shared.ReasoningEffort(call.Settings.effort)
	if !call.Settings.noEncryptedContent {
		r.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if call.MaxOutputTokens > 0 {
		r.MaxOutputTokens = param.NewOpt(call.MaxOutputTokens)
	}
	if !provider.Blank(call.System) {
		r.Instructions = param.NewOpt(call.System)
	}
	for _, spec := range call.Tools {
		// Strict is the default here, and would make every optional argument required.
		f := responses.FunctionToolParam{Name: spec.Name, Description: param.NewOpt(spec.Description), Strict: param.NewOpt(false)}
		// The SDK's own field is a map, which would reorder the arguments that the model reads.
		f.SetExtraFields(map[string]any{"parameters": provider.Schema(spec.Parameters)})
		r.Tools = append(r.Tools, responses.ToolUnionParam{OfFunction: &f})
	}
	items := &r.Input.OfInputItemList
	for m := range provider.JoinUserMessages(call.Messages) {
		switch m.Role {
		case agents.RoleAssistant:
			*items = append(*items, assistantItems(m, call.WithoutOpaque)...)
		case agents.RoleTool:
			result := responses.ResponseInputItemParamOfFunctionCallOutput(m.Text)
			result.OfFunctionCallOutput.CallID = param.NewOpt(m.CallID)
			*items = append(*items, result)
		default:
			*items = append(*items, userItem(m))
		}
	}
	return r
}

func userItem(m agents.Message) inputItem {
	if len(m.Images)+len(m.PDFs) == 0 {
		return responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleUser)
	}
	parts := responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(m.Text)}
	for _, image := range m.Images {
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{
			ImageURL: param.NewOpt(provider.ImageURL(image)), Detail: responses.ResponseInputImageDetailAuto,
		}})
	}
	for _, pdf := range m.PDFs {
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputFile: &responses.ResponseInputFileParam{
			Filename: param.NewOpt(pdfName(pdf)), FileData: param.NewOpt(provider.DataURL(agents.PDF, pdf.Data)),
		}})
	}
	return responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser)
}

// assistantItems rebuilds an answer. Its reasoning items return to their places, among the text and
// the calls that the transcript holds now. One that nothing follows would be refused.
func assistantItems(m agents.Message, withoutOpaque bool) []inputItem {
	var layout []outputPlace
	if m.Opaque.API != responsesOpaqueAPI || withoutOpaque || json.Unmarshal(m.Opaque.Data, &layout) != nil {
		layout = []outputPlace{{Text: true}}
	}
	var items, reasoning []inputItem
	add := func(item inputItem) { items, reasoning = append(append(items, reasoning...), item), nil }
	message, calls := responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleAssistant), m.ToolCalls
	textDue := m.Text != ""
	for _, place := range layout {
		switch {
		case place.Reasoning != nil:
			reasoning = append(reasoning, param.Override[inputItem](place.Reasoning))
		case place.Text:
			message.OfMessage.Phase = place.Phase
			if textDue {
				add(message)
				textDue = false
			}
		case len(calls) > 0:
			add(callItem(calls[0]))
			calls = calls[1:]
		}
	}
	if textDue {
		add(message)
	}
	for _, call := range calls {
		add(callItem(call))
	}
	return items
}

func callItem(call agents.ToolCall) inputItem {
	return responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name)
}
