package envelope_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/envelope"
)

const (
	verdict = "<!-- plenipo-agent kind=verdict from=platform ref=shop#88 status=answered -->"
	handoff = "<!-- plenipo-agent kind=handoff from=shop status=open -->\n\n"
	lines   = "**Done:** a\n**Not done:** b\n**Stopped because:** c\nand more\n**Next step:** d\n"
)

func TestParseReadsAnEnvelopeHoweverItWasSaved(t *testing.T) {
	want := envelope.Envelope{
		Kind: envelope.KindVerdict, From: "platform",
		Ref: envelope.Ref{Repo: "shop", Number: 88}, Status: envelope.StatusAnswered,
	}
	if want.String() != verdict {
		t.Errorf("String() = %s", want)
	}
	for _, body := range []string{
		verdict,
		"\ufeff\r\n \t" + verdict + "\r\n\r\nYes.\r\n" + handoff,
		"<!--PLENIPO-Agent  Kind=Verdict FROM=platform\r\nRef=shop#88 STATUS=ANSWERED-->",
	} {
		if got, err := envelope.Parse(body); err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v", body, got, err)
		}
	}
}

func TestParseTellsTextFromAMalformedEnvelope(t *testing.T) {
	for _, body := range []string{"", "Hello\n" + verdict, "> " + verdict, "<!-- note -->" + verdict, "<!-- plenipo-agents -->"} {
		if _, err := envelope.Parse(body); !errors.Is(err, envelope.ErrNoEnvelope) {
			t.Errorf("Parse(%q): %v", body, err)
		}
	}
	for fields, failure := range map[string]string{
		"-->":                             "kind is missing",
		"kind=finding from=a status=open": "not closed",
		"kind=finding from=a status=open\n<!-- x -->":      "not closed",
		"kind=idea from=a status=open -->":                 `kind "idea" must be one of platform-request,`,
		"kind=finding from=a status=closed -->":            `status "closed" must be one of open,`,
		"kind=finding from=acme/a status=open -->":         "without its owner",
		"kind=finding from=a ref=acme/a#1 status=open -->": "REPO#NUMBER",
		"kind=finding from=a ref=a#0 status=open -->":      "REPO#NUMBER",
		"kind=finding from=a ref=a#+1 status=open -->":     "REPO#NUMBER",
		"kind=finding from=a status=open ref=a#1 -->":      "in the order kind, from, ref, status",
		"kind=finding from=a status=open key=1 -->":        `unknown field "key=1"`,
		"kind=finding from=a from=b status=open -->":       "from is given twice",
	} {
		_, err := envelope.Parse("<!-- plenipo-agent " + fields)
		if err == nil || errors.Is(err, envelope.ErrNoEnvelope) || !strings.Contains(err.Error(), failure) {
			t.Errorf("%q: got %v, want %q", fields, err, failure)
		}
	}
}

func TestReadTellsFailuresFromAdvice(t *testing.T) {
	allLines := []string{"**Done:**, **Not done:**, **Stopped because:**, **Next step:**"}
	for name, c := range map[string]struct {
		body             string
		failures, advice []string
	}{
		"verdict":        {body: verdict + "\nYes."},
		"handoff":        {body: handoff + lines},
		"typed by hand":  {body: handoff + "- DONE: a\r\n- **Not done**: b\r\n```\r\nx\r\n```\r\n_Stopped because:_ c\r\nnext step: d"},
		"pull request":   {body: handoff + "Adds export.\n\nCloses #4\n\n## Tests\n\nAll pass.", advice: allLines},
		"lines in code":  {body: handoff + "````\n```\n" + lines + "````", advice: allLines},
		"only Not done":  {body: handoff + strings.TrimPrefix(lines, "**Done:** a\n"), advice: []string{"start with **Done:**"}},
		"no ref":         {body: "<!-- plenipo-agent kind=verdict from=a status=done -->\nYes.", advice: []string{"add ref="}},
		"too long":       {body: verdict + strings.Repeat("é", 65_536), advice: []string{"shorten"}},
		"text":           {body: "Hello", failures: []string{"no envelope"}},
		"only a marker":  {body: verdict + "\n\n" + envelope.Marker("k"), failures: []string{"no prose"}},
		"several faults": {body: "<!-- plenipo-agent kind=verdict from=a/b -->", failures: []string{"owner", "status is missing", "no prose"}},
	} {
		m, err := envelope.Read(c.body)
		var failures []string
		if err != nil {
			failures = strings.Split(err.Error(), "\n")
		}
		if !slices.EqualFunc(failures, c.failures, strings.Contains) || !slices.EqualFunc(m.Advice, c.advice, strings.Contains) {
			t.Errorf("%s: got the failures %q and the advice %q, want %q and %q", name, failures, m.Advice, c.failures, c.advice)
		}
		if err := envelope.Check(c.body); (err == nil) != (c.failures == nil && c.advice == nil) {
			t.Errorf("%s: Check gives %v", name, err)
		}
	}
}

func TestMarkerIsOneCommentWhateverTheKey(t *testing.T) {
	if got, want := envelope.Marker("e1:2 -->\n"), "<!-- greenroom-key e1:2%20--%3E%0A -->"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, body := range []string{verdict, handoff + lines, "\ufeff<!--plenipo-agent-->", "<!-- plenipo-agent kind=\xff\x00"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		e, err := envelope.Parse(body)
		_, unread := envelope.Read(body)
		if err != nil {
			if unread == nil {
				t.Fatalf("Read takes what Parse refuses: %v", err)
			}
			return
		}
		if again, err := envelope.Parse(e.String()); err != nil || again != e {
			t.Fatalf("%v reads back as %v, %v", e, again, err)
		}
	})
}

func TestKeyAndProse(t *testing.T) {
	const opening = "<!-- plenipo-agent kind=finding from=shop status=open -->"
	marker := envelope.Marker("a b")
	for _, tc := range []struct{ body, key, prose string }{
		{"\uFEFF " + opening + "\r\nWords\r\n" + marker + "\r\n", "a b", "Words"},
		{opening + " Words\n" + marker + "\nAdded", "a b", "Words\n\nAdded"},
		{"> " + marker, "", "> " + marker},
		{"Use `<!--` here", "", "Use `<!--` here"},
		{"<!-- A template's\nadvice -->\n", "", ""},
	} {
		if key, prose := envelope.Key(tc.body), envelope.Prose(tc.body); key != tc.key || prose != tc.prose {
			t.Errorf("%q has the key %q and the prose %q", tc.body, key, prose)
		}
	}
}
