package openai

import (
	"reflect"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

var aCat = agents.Invocation{Arguments: []byte(`{"prompt":"a cat"}`)}

func TestGenerateImage(t *testing.T) {
	jpeg := append([]byte("\xff\xd8\xff"), make([]byte, provider.MaxResponseBytes)...)
	for _, want := range []agents.Attachment{
		{Name: "image.jpeg", MediaType: "image/jpeg", Data: jpeg},
		{Name: "image.png", MediaType: "image/png", URL: "https://example.com/cat"},
	} {
		s, o := serve(t, fakemodel.Reply{Status: 429, RetryAfter: "0"}, fakemodel.Reply{Image: want})
		tool := NewImageTool(o)
		result, err := tool.Run(t.Context(), aCat)
		if err != nil || !reflect.DeepEqual(result.Attachments, []agents.Attachment{want}) {
			t.Fatalf("%s: got %d attachments, %v", want.Name, len(result.Attachments), err)
		}
		if c := s.Calls()[1]; c.API != fakemodel.Images || c.Model != "m" || c.Last().Text != "a cat" {
			t.Errorf("sent %s", c.Body)
		}
		if spec := tool.Spec(); !spec.SideEffect || !spec.SkipApproval {
			t.Errorf("spec %+v", spec)
		}
	}
}

func TestAFailedImageIsNotRequestedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		reply fakemodel.Reply
		want  string
	}{
		"dropped":        {fakemodel.Reply{Drop: true}, "may have been carried out"},
		"server failure": {fakemodel.Reply{Status: 504, RetryAfter: "0"}, "may have been carried out"},
		"error in 200":   {fakemodel.Reply{Body: `{"error":{"message":"oops"}}`}, "may have been carried out"},
		"refused":        {fakemodel.Reply{Status: 400, Text: "Rejected by the safety system"}, "safety system"},
		"long prompt":    {fakemodel.Reply{Status: 413}, "shorten it"},
		"none":           {fakemodel.Reply{Body: `{"data":[]}`}, "not an answer"},
		"not an image":   {fakemodel.Reply{Image: agents.Attachment{Data: []byte("<html>")}}, "not an answer"},
		"local file":     {fakemodel.Reply{Image: agents.Attachment{URL: "file:///cat.png"}}, "not an answer"},
	} {
		t.Run(name, func(t *testing.T) {
			// The 429 leaves an idle connection, on which net/http is readiest to repeat a request.
			s, o := serve(t, fakemodel.Reply{Status: 429, RetryAfter: "0"}, tc.reply)
			_, err := NewImageTool(o).Run(t.Context(), aCat)
			if err == nil || !strings.Contains(err.Error(), tc.want) || s.Count() != 2 {
				t.Errorf("got %v after %d calls", err, s.Count())
			}
		})
	}
}

func TestImageNeedsAPrompt(t *testing.T) {
	s, o := serve(t, fakemodel.Reply{})
	for _, arguments := range []string{`{}`, `{"prompt":" "}`, `{"prompt":7}`} {
		_, err := NewImageTool(o).Run(t.Context(), agents.Invocation{Arguments: []byte(arguments)})
		if err == nil || !strings.Contains(err.Error(), `"prompt"`) || s.Count() != 0 {
			t.Errorf("%s: got %v after %d calls", arguments, err, s.Count())
		}
	}
}
