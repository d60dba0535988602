package provider_test

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
)

func TestAPDFIsSentOrTheModelIsToldThatItWasNot(t *testing.T) {
	pdfs := []agents.Attachment{{Name: "paper.pdf", MediaType: agents.PDF, Data: []byte("%PDF-1.7 \xff")}}
	images := []agents.Attachment{{MediaType: "image/png", Data: png}}
	req := agents.Request{Messages: []agents.Message{user("see"), {Role: agents.RoleUser, Text: "these", PDFs: pdfs, Images: images}}}
	eachAdapter(t, func(t *testing.T, open newModel) {
		check := func(s *fakemodel.Server, wantPDFs, wantImages []agents.Attachment) {
			t.Helper()
			resp := complete(t, open.on(s), req)
			got := s.Calls()[s.Count()-1].Last()
			equal(t, got.PDFs, wantPDFs)
			equal(t, got.Images, wantImages)
			equal(t, strings.Contains(got.Text, "your model did not take it"), wantPDFs == nil)
			equal(t, strings.Join(resp.Unread, "") == "paper.pdf", wantPDFs == nil)
		}
		if apiOf(t) == "ollama" {
			check(serve(t, fakemodel.Say("ok")), nil, images)
			return
		}
		refusing := func(status int, text string) *fakemodel.Server {
			return serve(t, fakemodel.Reply{Status: status, Text: text, RetryAfter: "0"}, fakemodel.Say("ok"))
		}
		check(serve(t, fakemodel.Say("ok")), pdfs, images)
		check(refusing(500, "oops"), pdfs, images)
		check(refusing(400, "Could not process image"), pdfs, nil)
		check(refusing(400, "unsupported content[].type"), nil, images)
		check(refusing(400, "prompt is too long"), nil, images)
		check(refusing(404, "No endpoints found that support file input"), nil, images)
	})
}
