package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// statusOverloaded is Anthropic's own.
const statusOverloaded = 529

var waitInMessage = regexp.MustCompile(`(?i)(?:try again|retry) in ((?:[\d.]+(?:ms|h|m|s))+)\b`)

// ParseFailure reads an error in any of the shapes that servers give it. The status is the one that
// the error names or implies, or else 502.
func ParseFailure(data []byte) *Failure {
	f := new(Failure)
	f.read(data, 5)
	if match := waitInMessage.FindStringSubmatch(f.Message); match != nil && f.retryAfter == nil {
		f.setWait(match[1])
	}
	switch {
	case f.Status != 0:
	case strings.Contains(f.codes, "invalid_"):
		f.Status = http.StatusBadRequest
	case strings.Contains(f.codes, "rate_limit"):
		f.Status = http.StatusTooManyRequests
	case strings.Contains(f.codes, "overloaded"):
		f.Status = statusOverloaded
	}
	f.Status = cmp.Or(f.Status, http.StatusBadGateway)
	return f
}

// read takes the innermost message, and the outermost status.
func (f *Failure) read(data []byte, depth int) {
	var (
		list   []json.RawMessage // Gemini
		object struct {
			Error, Message, Detail, Msg json.RawMessage
			Code, Type, Param, Loc      json.RawMessage
			Details                     json.RawMessage
			Metadata                    struct{ Raw string } // OpenRouter: what its own provider said
		}
		details []struct{ RetryDelay string } // Gemini
	)
	switch {
	case depth < 0 || json.Unmarshal(data, &f.Message) == nil:
		return
	case json.Unmarshal(data, &list) == nil && len(list) > 0:
		f.read(list[0], depth-1)
		return
	case json.Unmarshal(data, &object) != nil:
		return
	}
	for _, field := range [][]byte{[]byte(object.Metadata.Raw), object.Message, object.Msg, object.Error, object.Detail} {
		if f.read(field, depth-1); f.Message != "" {
			break
		}
	}
	f.codes += string(object.Code) + string(object.Type) + string(object.Param) + string(object.Loc)
	if code, _ := strconv.Atoi(strings.Trim(string(object.Code), `"`)); code >= 400 && code < 600 {
		f.Status = code
	}
	if json.Unmarshal(object.Details, &details) != nil {
		f.codes += string(object.Details) // Anthropic has a further code here.
	}
	for _, detail := range details {
		f.setWait(detail.RetryDelay)
	}
}

func (f *Failure) setWait(text string) {
	if wait, err := time.ParseDuration(text); err == nil && wait >= 0 {
		f.retryAfter = &wait
	}
}
