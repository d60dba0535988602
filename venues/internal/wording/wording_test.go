package wording_test

import (
	"html"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

func TestPhrases(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{wording.Cost(ledger.Amount{}), "0 model calls, 0 tokens"},
		{wording.Cost(ledger.Amount{ModelCalls: 5, Tokens: 6120}), "5 model calls, 6,120 tokens"},
		{wording.Cost(ledger.Amount{ModelCalls: 1, Tokens: 1234567, SideEffects: 1}), "1 model call, 1,234,567 tokens, 1 side effect"},
		{wording.Duration(-time.Second), "0s"},
		{wording.Duration(40 * time.Millisecond), "40ms"},
		{wording.Duration(1240 * time.Millisecond), "1.2s"},
		{wording.Duration(59990 * time.Millisecond), "1m"},
		{wording.Duration(185 * time.Second), "3m 5s"},
		{wording.Duration(25*time.Hour + time.Minute), "25h 1m"},
		{wording.Excerpt(" one\r\n\ttwo ", 7), "one two"},
		{wording.Excerpt("one two", 5), "one…"},
		{wording.Excerpt("登录页面", 3), "登录…"},
		{wording.Excerpt("one", 0), ""},
		{wording.Excerpt("a"+strings.Repeat(" ", 1022)+"登录", 4), "a 登录"},
		{wording.Printable("a\x1b[1m\u202eb\xff\r\n\tc\rd\u200f👩\u200d💻"), "a�[1m�b�\n\tc\nd👩\u200d💻"},
		{wording.Plain("run_tests failed (twice): see _it_"), `run_tests failed (twice): see \_it\_`},
		{wording.Series([]string{"a", "b", "c"}), "a, b and c"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestMarkdownShowsTextAsWritten(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table))
	check := func(source, want string) {
		t.Helper()
		var b strings.Builder
		if err := markdown.Convert([]byte(source), &b); err != nil || html.UnescapeString(b.String()) != want+"\n" {
			t.Fatalf("%q shows as %q (%v), want %q", source, b.String(), err, want)
		}
	}
	pieces := append(strings.Split("a1 \n\r\\`*_~[]()<>|&#!-+=.:", ""), "```", "~~~", "---", "&amp;", "<b>", "[a](b)", "\n```\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var b strings.Builder
		for range 1 + random.IntN(8) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, line := b.String(), wording.Line(b.String())
		check(wording.Fence(text)+"\nafter", "<pre><code>"+strings.TrimSuffix(wording.Printable(text), "\n")+"\n</code></pre>\n<p>after</p>")
		if line != "" {
			check(wording.Plain(text), "<p>"+line+"</p>")
			check(wording.Code(text), "<p><code>"+line+"</code></p>")
		}
	}
}

func TestScriptedNamesWhoWasPlayed(t *testing.T) {
	p := scenario.New(t)
	p.Open("Plan a login page")
	p.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "How long?"))
	if got := wording.Scripted(p.State); got != "" {
		t.Errorf("with a real model: %q", got)
	}
	p.Do(engagement.Respond{Attempt: p.Attempt(scenario.Builder), Model: "script", Text: "Two days."})
	if got := wording.Scripted(p.State); got != "A script stood in for the model of builder." {
		t.Errorf("with both: %q", got)
	}
}
