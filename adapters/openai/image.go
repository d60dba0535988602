package openai

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

type imageTool struct {
	server
	options Options
}

// NewImageTool returns generate_image. Every image is paid for, so a request that the server may
// have taken is never repeated.
func NewImageTool(o Options) agents.Tool {
	o.IdleTimeout = 0 // The server sends nothing until the image is made.
	return imageTool{server: newServer(o), options: o}
}

func (imageTool) Spec() agents.ToolSpec {
	return agents.ToolSpec{
		Name:        "generate_image",
		Description: "Make one image from a description. It is attached to your reply.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"prompt":{"type":"string",` +
			`"description":"What the image shows, and in what style."}},"required":["prompt"]}`),
		SideEffect:   true,
		SkipApproval: true,
	}
}

func (t imageTool) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	var args struct{ Prompt string }
	if json.Unmarshal(call.Arguments, &args) != nil || provider.Blank(args.Prompt) {
		return agents.Result{Usage: new(agents.Usage)}, errors.New(`give "prompt", a description of the image, as a string`)
	}
	var result agents.Result
	image, err := provider.Call(ctx, t.options, provider.Exchange[agents.Attachment]{
		SideEffect: true,
		Send: func(ctx context.Context) (image agents.Attachment, err error) {
			image, result.Usage, err = t.generate(ctx, args.Prompt)
			return image, err
		},
		Failed: func(billed agents.Billing) {
			if billed == agents.BilledNothing {
				result.Usage = new(agents.Usage)
			}
		},
	})
	switch {
	case errors.Is(err, agents.ErrContextOverflow):
		return result, errors.New("the prompt is too long: shorten it")
	case err != nil:
		return result, fmt.Errorf("no image: %w", err)
	}
	result.Text, result.Attachments = "The image is made and attached.", []agents.Attachment{image}
	return result, nil
}

// generation names no response_format, which the gpt-image models refuse.
type generation struct {
	Model  string `json:"model"`
	Prompt string `json:"prompt"`
}

func (t imageTool) generate(ctx context.Context, prompt string) (agents.Attachment, *agents.Usage, error) {
	resp, err := t.client.Post(ctx, "images/generations", generation{Model: t.model, Prompt: prompt})
	if err != nil {
		return agents.Attachment{}, nil, err
	}
	defer resp.Body.Close()
	body, err := provider.ReadAll(resp.Body, int64(base64.StdEncoding.EncodedLen(agents.MaxAttachmentBytes)+provider.MaxResponseBytes))
	if err != nil {
		return agents.Attachment{}, nil, err
	}
	image, err := decodeImage(body)
	return image, imageUsage(body), err
}

// imageUsage returns nil if the server reports none.
func imageUsage(body []byte) *agents.Usage {
	var answer struct {
		Usage struct {
			Input  int64 `json:"input_tokens"`
			Output int64 `json:"output_tokens"`
		}
	}
	if json.Unmarshal(body, &answer) != nil || answer.Usage.Output <= 0 {
		return nil
	}
	return &agents.Usage{InputTokens: answer.Usage.Input, OutputTokens: answer.Usage.Output}
}

func decodeImage(body []byte) (agents.Attachment, error) {
	var answer struct {
		failure
		Data []struct {
			Bytes []byte `json:"b64_json"`
			URL   string
		}
	}
	switch err := json.Unmarshal(body, &answer); {
	case answer.Error != nil && len(answer.Data) == 0:
		return agents.Attachment{}, provider.ParseFailure(*answer.Error)
	case err != nil || len(answer.Data) == 0:
		return agents.Attachment{}, provider.ErrMalformed
	}
	image := answer.Data[0]
	if len(image.Bytes) > agents.MaxAttachmentBytes {
		return agents.Attachment{}, fmt.Errorf("it is larger than %d MiB", agents.MaxAttachmentBytes>>20)
	}
	mediaType := http.DetectContentType(image.Bytes)
	if format, ok := strings.CutPrefix(mediaType, "image/"); ok {
		return agents.Attachment{Name: "image." + format, MediaType: mediaType, Data: image.Bytes}, nil
	}
	if u, err := url.Parse(image.URL); err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http") {
		return agents.Attachment{Name: "image.png", MediaType: "image/png", URL: image.URL}, nil
	}
	return agents.Attachment{}, provider.ErrMalformed
}
