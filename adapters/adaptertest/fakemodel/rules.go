package fakemodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// The tighter of the two services' limits, so that what passes here passes on both.
const (
	maxTools        = 128
	maxOutputTokens = 128_000
)

var (
	toolName   = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	callID     = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
)

// check holds the rules that the APIs share.
func check(c Call) error {
	switch {
	case c.Model == "":
		return errors.New("model is required")
	case c.MaxTokens < 0 || c.MaxTokens > maxOutputTokens:
		return fmt.Errorf("no model writes %d tokens", c.MaxTokens)
	case len(c.Messages) == 0:
		return errors.New("at least one message is required")
	case c.Last().Role == agents.RoleAssistant:
		return errors.New("the conversation must not end with the assistant")
	}
	var awaited []string
	seen := map[string]bool{}
	for i, m := range c.Messages {
		if err := checkContent(m); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
		if m.Role == agents.RoleTool {
			at := slices.Index(awaited, m.CallID)
			if at < 0 {
				return fmt.Errorf("message %d: result %q answers no call of the message before", i, m.CallID)
			}
			awaited = slices.Delete(awaited, at, at+1)
			continue
		}
		if len(awaited) > 0 {
			break
		}
		for _, call := range m.ToolCalls {
			if seen[call.ID] {
				return fmt.Errorf("message %d: duplicate call id %q", i, call.ID)
			}
			seen[call.ID] = true
			awaited = append(awaited, call.ID)
		}
	}
	if len(awaited) > 0 {
		return fmt.Errorf("calls %q are not followed by their results", awaited)
	}
	return nil
}

func checkContent(m Message) error {
	if m.Role != agents.RoleTool && blank(m.Text) && len(m.Images)+len(m.PDFs)+len(m.ToolCalls) == 0 {
		return errors.New("empty content")
	}
	for _, image := range m.Images {
		if image.URL == "" && (len(image.Data) == 0 || !slices.Contains(imageTypes, image.MediaType)) {
			return fmt.Errorf("empty or unsupported image of type %q", image.MediaType)
		}
	}
	for _, pdf := range m.PDFs {
		if pdf.MediaType != agents.PDF || !bytes.HasPrefix(pdf.Data, []byte("%PDF-")) {
			return fmt.Errorf("the file %q is not a PDF", pdf.Name)
		}
	}
	for _, call := range m.ToolCalls {
		var arguments map[string]json.RawMessage
		switch {
		case !callID.MatchString(call.ID):
			return fmt.Errorf("bad call id %q", call.ID)
		case !toolName.MatchString(call.Name):
			return fmt.Errorf("bad tool name %q", call.Name)
		case json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil:
			return fmt.Errorf("the arguments of %s are not a JSON object", call.Name)
		}
	}
	return nil
}

// schema is the part of a tool's JSON Schema that the services validate.
type schema struct {
	Type                string
	Properties          map[string]json.RawMessage
	Required            []string
	OneOf, AnyOf, AllOf json.RawMessage
}

// offer adds a tool to the call if its declaration is valid.
func (c *Call) offer(name string, parameters json.RawMessage) error {
	var s schema
	switch {
	case !toolName.MatchString(name):
		return fmt.Errorf("bad tool name %q", name)
	case c.Offers(name):
		return fmt.Errorf("duplicate tool %q", name)
	case len(c.Tools) == maxTools:
		return errors.New("too many tools")
	case json.Unmarshal(parameters, &s) != nil || s.Type != "object" || s.Properties == nil:
		return fmt.Errorf("the schema of %s is not of an object with properties", name)
	case s.OneOf != nil || s.AnyOf != nil || s.AllOf != nil:
		return fmt.Errorf("the schema of %s has oneOf, anyOf or allOf at the top", name)
	}
	var tree any
	if json.Unmarshal(parameters, &tree) != nil || hasArrayWithoutItems(tree) {
		return fmt.Errorf("the schema of %s has an array without items", name)
	}
	c.Tools = append(c.Tools, name)
	return nil
}

func hasArrayWithoutItems(node any) bool {
	switch node := node.(type) {
	case object:
		return node["type"] == "array" && node["items"] == nil || slices.ContainsFunc(slices.Collect(maps.Values(node)), hasArrayWithoutItems)
	case []any:
		return slices.ContainsFunc(node, hasArrayWithoutItems)
	}
	return false
}

func decodeStrictly(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(into)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func join(text, more string) string {
	if text == "" {
		return more
	}
	return text + "\n\n" + more
}
