package provider

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

const defaultOutputTokens = 8192

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// outputTokens is the most that a call may write, given the model's setting and what the budget
// has left. Zero is unset for either.
func outputTokens(setting, left int64) int64 {
	setting = cmp.Or(setting, defaultOutputTokens)
	if left > 0 {
		return min(setting, left)
	}
	return setting
}

// transcript returns a copy of messages that servers accept. A model's mistakes were answered in the
// tool's result; sent back as they were, they would get every later call rejected.
func transcript(messages []agents.Message) []agents.Message {
	out := make([]agents.Message, 0, len(messages))
	for _, m := range messages {
		m.Images = usableImages(m.Images)
		m.ToolCalls = slices.Clone(m.ToolCalls)
		for i := range m.ToolCalls {
			repair(&m.ToolCalls[i])
		}
		switch {
		case !Blank(m.Text):
		case m.Role != agents.RoleAssistant:
			m.Text = "(empty)"
		case len(m.ToolCalls) > 0:
			m.Text = ""
		default:
			continue
		}
		out = append(out, m)
	}
	return out
}

// Blank reports whether servers would take text for empty.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// dropImages removes a transcript's images, and reports whether it had any.
func dropImages(transcript []agents.Message) (dropped bool) {
	for i := range transcript {
		dropped = dropped || len(transcript[i].Images) > 0
		transcript[i].Images = nil
	}
	return dropped
}

func repair(call *agents.ToolCall) {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, cmp.Or(call.Name, "unnamed"))
	call.Name = name[:min(len(name), 64)]
	if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid([]byte(call.Arguments)) {
		call.Arguments = "{}"
	}
}

// usableImages keeps the kinds that models read. The bytes decide the type: chat platforms
// mislabel images, and Anthropic rejects a mismatch.
func usableImages(images []agents.Attachment) []agents.Attachment {
	var usable []agents.Attachment
	for _, image := range images {
		if sniffed := http.DetectContentType(image.Data); strings.HasPrefix(sniffed, "image/") {
			image.MediaType = sniffed
		}
		if slices.Contains(imageTypes, image.MediaType) && (len(image.Data) > 0 || image.URL != "") {
			usable = append(usable, image)
		}
	}
	return usable
}

// Schema returns a tool's parameters with the properties that OpenAI demands
// even of a tool that has none.
func Schema(parameters json.RawMessage) json.RawMessage {
	if bytes.Contains(parameters, []byte(`"properties"`)) {
		return parameters
	}
	var schema map[string]json.RawMessage
	if json.Unmarshal(parameters, &schema) != nil || schema == nil {
		schema = map[string]json.RawMessage{}
	}
	schema["type"], schema["properties"] = json.RawMessage(`"object"`), json.RawMessage(`{}`)
	whole, _ := json.Marshal(schema) // Every value is valid JSON.
	return whole
}

// ImageURL returns an image's address, or its bytes as a data URL.
func ImageURL(image agents.Attachment) string {
	if len(image.Data) == 0 {
		return image.URL
	}
	return DataURL(image.MediaType, image.Data)
}

// DataURL returns a URL that holds the data.
func DataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// JoinUserMessages makes one message of each run of user messages. The chat templates of Gemma
// and Mistral refuse two in a row.
func JoinUserMessages(messages []agents.Message) iter.Seq[agents.Message] {
	return func(yield func(agents.Message) bool) {
		for rest := messages; len(rest) > 0; {
			m := rest[0]
			for rest = rest[1:]; m.Role == agents.RoleUser && len(rest) > 0 && rest[0].Role == agents.RoleUser; rest = rest[1:] {
				m.Text += "\n\n" + rest[0].Text
				m.Images, m.PDFs = slices.Concat(m.Images, rest[0].Images), slices.Concat(m.PDFs, rest[0].PDFs)
			}
			if !yield(m) {
				return
			}
		}
	}
}
