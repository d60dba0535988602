// Package envelope reads and writes the messages that agents leave for each other on GitHub.
//
// A message opens with an envelope, which routes it, and goes on in prose that explains it:
//
//	<!-- plenipo-agent kind=verdict from=platform ref=shop#88 status=answered -->
//
// Text that a person or a model wrote goes into a message only through [Quote], [QuoteInline] or
// [QuoteTitle].
package envelope

import (
	"fmt"
	"net/url"
	"regexp"
)

// The words that open an envelope's comment and a marker's.
const (
	envelopeTag = "plenipo-agent"
	markerTag   = "greenroom-key"
)

// Envelope says what a message is and where it comes from.
type Envelope struct {
	Kind Kind
	// From is the name of the repository that wrote the message, without its owner.
	From string
	// Ref is what the message answers or refers to. It is zero when there is nothing.
	Ref    Ref
	Status Status
}

// String returns the line that opens the message.
func (e Envelope) String() string {
	ref := ""
	if e.Ref != (Ref{}) {
		ref = " ref=" + e.Ref.String()
	}
	return fmt.Sprintf("<!-- %s kind=%s from=%s%s status=%s -->", envelopeTag, e.Kind, e.From, ref, e.Status)
}

// Ref names an issue or a pull request.
type Ref struct {
	// Repo is the repository's name, without its owner.
	Repo   string
	Number int
}

// String returns "repo#number".
func (r Ref) String() string {
	return fmt.Sprintf("%s#%d", r.Repo, r.Number)
}

// Marker returns the last line of a message, by which its writer can find it again after a write
// whose response was lost. Different keys give different markers. It is a comment of its own because
// readers refuse an envelope with a field that they do not know.
func Marker(key string) string {
	return fmt.Sprintf("<!-- %s %s -->", markerTag, url.PathEscape(key))
}

var markerLine = regexp.MustCompile(`(?m)^<!-- ` + markerTag + ` (\S+) -->\r?$`)

// Key returns the key of the last [Marker] that has a line of body to itself, or nothing if none has.
// So a message keeps its key when someone adds to it.
func Key(body string) string {
	matches := markerLine.FindAllStringSubmatch(body, -1)
	if matches == nil {
		return ""
	}
	key, _ := url.PathUnescape(matches[len(matches)-1][1])
	return key
}
