// Package a2a speaks version 1.0 of the Agent2Agent protocol, over JSON-RPC.
// New reaches another process's agent, and NewHandler serves ours.
package a2a

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/greenroom/greenroom/agents"
)

const (
	cardPath = ".well-known/agent-card.json"
	// extensionURI, on a card, says that the agent keeps to Bounds, reports what it spends, and
	// takes a repeated message once.
	extensionURI = "https://github.com/greenroom/greenroom/a2a/v1"
	// metadataKey holds a message's agents.Bounds, and a task's report.
	metadataKey = "greenroom"

	// maxEncodedFileBytes is a message's files together, in base64, with room for their padding.
	maxEncodedFileBytes = agents.MaxAttachmentBytes/3*4 + 1<<10
)

// report is our entry in a task's metadata.
type report struct {
	Spent     *agents.Budget `json:"spent,omitempty"`
	Exhausted bool           `json:"exhausted,omitzero"`
}

// readMetadata decodes our entry of some metadata.
func readMetadata(metadata map[string]any, into any) error {
	data, err := json.Marshal(metadata[metadataKey])
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// boundsOf returns a message's bounds, if it has any. A field that is left out is unlimited.
func boundsOf(m *a2a.Message) (*agents.Bounds, error) {
	if m.Metadata[metadataKey] == nil {
		return nil, nil
	}
	const all = math.MaxInt64
	bounds := &agents.Bounds{Budget: agents.Budget{ModelCalls: all, Tokens: all, WallMs: all, SideEffects: all}}
	return bounds, readMetadata(m.Metadata, bounds)
}

// isSupported reports whether a version of the protocol is one that we can talk to.
func isSupported(version a2a.ProtocolVersion) bool {
	major, _, _ := strings.Cut(string(version), ".")
	return major == "1"
}

func partsOf(text string, files []agents.Attachment) (parts a2a.ContentParts) {
	if text != "" || len(files) == 0 {
		parts = append(parts, a2a.NewTextPart(text))
	}
	for _, f := range files {
		part := &a2a.Part{Filename: f.Name, MediaType: f.MediaType, Content: a2a.URL(f.URL)}
		if f.URL == "" {
			part.Content = a2a.Raw(f.Data)
			if f.Data == nil {
				part.Content = a2a.Raw{} // As null, it would be a part with no content.
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// content is the text and files of some parts. Data parts become JSON in its text.
type content struct {
	texts []string
	files []agents.Attachment
}

func (c *content) text() string { return strings.Join(c.texts, "\n\n") }

func (c *content) isEmpty() bool { return len(c.texts)+len(c.files) == 0 }

func (c *content) addMessage(m *a2a.Message) {
	if m != nil {
		c.add(m.Parts, "\n")
	}
}

// add reads parts, and joins adjacent text parts with separator.
func (c *content) add(parts a2a.ContentParts, separator string) {
	var run []string
	endRun := func() {
		if text := strings.Join(run, separator); strings.TrimSpace(text) != "" {
			c.texts = append(c.texts, text)
		}
		run = nil
	}
	for _, part := range parts {
		part = cmp.Or(part, new(a2a.Part)) // JSON may hold a null anywhere.
		switch v := part.Content.(type) {
		case a2a.Text:
			run = append(run, string(v))
		case a2a.Data:
			endRun()
			data, _ := json.Marshal(v.Value) // It was decoded from JSON.
			c.texts = append(c.texts, string(data))
		case a2a.Raw, a2a.URL:
			c.files = append(c.files, agents.Attachment{Name: part.Filename, MediaType: part.MediaType, Data: part.Raw(), URL: string(part.URL())})
		}
	}
	endRun()
}
