package agents

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Previewer is a Tool that can show what a call would do. The gateway asks it before it asks a person to approve the call.
type Previewer interface {
	Tool
	// Preview changes nothing, and may be repeated. After an error nobody is asked, and the model reads it as the call's result.
	Preview(ctx context.Context, call Invocation) (Preview, error)
}

// Preview is what a person must see to decide on a call. The gateway masks it.
type Preview struct {
	// Summary is Markdown. Whatever a model or a person wrote is in it as Code or a CodeBlock.
	Summary string
	// Diff is a unified diff. The gateway cuts it at MaxToolResultBytes, with a note.
	Diff string
	// Argv is the program that would run, and its arguments.
	Argv []string
	// Fingerprint stands for the exact content. It comes back as Invocation.Approved.
	Fingerprint string
}

// Fingerprint returns a hash that differs if any part does.
func Fingerprint(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// Code returns text as a Markdown code span, on one line.
func Code(text string) string {
	text = strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
	ticks := backticks(text, "`")
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// CodeBlock returns text as a Markdown code block.
func CodeBlock(text string) string {
	fence := backticks(text, "```")
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// backticks returns a run of them that text does not have.
func backticks(text, least string) string {
	for strings.Contains(text, least) {
		least += least
	}
	return least
}
