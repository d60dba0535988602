package turn

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAFileIsReadOrItsSenderAndTheModelAreToldWhyNot(t *testing.T) {
	const excel = "application/vnd.ms-excel"
	for name, tc := range map[string]struct{ mediaType, content, shown, unreadable string }{
		"UTF-8 from Windows":  {excel, "\ufeffname\r\nZoë", "name\r\nZoë", ""},
		"UTF-16":              {excel, "\xfe\xff\x00Z\x00o\x00\xeb", "Zoë", ""},
		"TypeScript":          {"video/mp2t", "let a = 1", "let a = 1", ""},
		"cut in a character":  {"text/plain", "ab" + strings.Repeat("表", engagement.TextFileBytes), "表\n[Cut here", ""},
		"PDF with no type":    {"binary/octet-stream", "%PDF-1.7", "(A PDF.", ""},
		"Windows-1252":        {excel, "name\r\nZo\xeb", "", notUTF8},
		"a platform's guess":  {"text/csv; charset=ISO-8859-1", "Zo\xeb", "", notUTF8},
		"GB18030":             {"text/csv", "\xd0\xd5\xc3\xfb,\xd5\xc5\xc8\xfd", "", notUTF8},
		"UTF-16 with no mark": {"text/plain", "Z\x00o\x00e\x00", "", notUTF8},
		"a spreadsheet":       {excel, "PK\x03\x04\x14\x00", "", otherKind},
		"a large PDF":         {agents.PDF, "%PDF-" + strings.Repeat("x", mediaBytesPerPrompt), "", overPrompt},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			file, err := StoreUpload(t.Context(), s.Blobs, s.Mask, agents.Attachment{Name: "file", MediaType: tc.mediaType, Data: []byte(tc.content)})
			if err != nil || file.Unreadable != tc.unreadable {
				t.Fatalf("got %q, %v", file.Unreadable, err)
			}
			s.Open("Look", file.Attachment)
			text := flatten(s.prompt(scenario.Planner))
			wantIn(t, text, tc.shown, tc.unreadable)
			wantOut(t, text, "\ufffd", "%PDF")
		})
	}
}
