package mcp

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxExactInteger is the largest that survives the SDK, which reads structured content's numbers as float64.
	maxExactInteger = 1<<53 - 1
	// minFileCopyBytes keeps a short string from being taken for a file in base64.
	minFileCopyBytes = 32
)

// addStructured adds structured content as JSON, unless the content says the same.
func (p *parts) addStructured(value any, content []sdk.Content) {
	s := structured{texts: map[string]bool{}, files: map[string]bool{}}
	for _, c := range content {
		s.note(c)
	}
	if s.repeats(value) {
		return
	}
	p.texts = append(p.texts, encode(s.withoutFiles(value)))
	if s.rounded {
		p.texts = append(p.texts, "[Numbers of 16 digits or more in this JSON may have been rounded.]")
	}
}

// structured compares a result's structured content with its content.
type structured struct {
	// texts holds, as JSON, each text and the value that it spells, if any. files holds each file in base64.
	texts, files map[string]bool
	rounded      bool
}

func (s *structured) note(content sdk.Content) {
	switch c := content.(type) {
	case *sdk.TextContent:
		s.noteText(c.Text)
	case *sdk.ImageContent:
		s.files[base64.StdEncoding.EncodeToString(c.Data)] = true
	case *sdk.AudioContent:
		s.files[base64.StdEncoding.EncodeToString(c.Data)] = true
	case *sdk.EmbeddedResource:
		if c.Resource != nil {
			s.noteText(c.Resource.Text)
			s.files[base64.StdEncoding.EncodeToString(c.Resource.Blob)] = true
		}
	}
}

func (s *structured) noteText(text string) {
	s.texts[encode(strings.TrimSpace(text))] = true
	var value any
	if json.Unmarshal([]byte(text), &value) == nil {
		s.texts[encode(value)] = true
	}
}

// repeats also knows the two forms that servers' SDKs make: a value wrapped in an object, and a list
// whose items each have a text.
func (s *structured) repeats(value any) bool {
	if s.inContent(value) {
		return true
	}
	if wrapper := as[object](value); len(wrapper) == 1 {
		for _, key := range []string{"result", "content"} {
			if inner, wrapped := wrapper[key]; wrapped {
				return s.repeats(inner)
			}
		}
	}
	list := as[[]any](value)
	return len(list) > 0 && !slices.ContainsFunc(list, func(item any) bool { return !s.inContent(item) })
}

func (s *structured) inContent(value any) bool {
	if text, ok := value.(string); ok {
		value = strings.TrimSpace(text)
	}
	return s.texts[encode(value)]
}

// withoutFiles replaces, in place, each copy of a file of the content: a model cannot read base64.
// It notes whether a number may have been rounded.
func (s *structured) withoutFiles(value any) any {
	switch v := value.(type) {
	case string:
		if len(v) >= minFileCopyBytes && s.files[v] {
			return "[a file of this result]"
		}
	case float64:
		s.rounded = s.rounded || math.Abs(v) > maxExactInteger
	case []any:
		for i := range v {
			v[i] = s.withoutFiles(v[i])
		}
	case object:
		for key := range v {
			v[key] = s.withoutFiles(v[key])
		}
	}
	return value
}
