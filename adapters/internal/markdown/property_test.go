package markdown_test

import (
	"flag"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

type platform struct {
	name    string
	convert func(string, int) []string
	size    func(string) int
	// harmless is taken out of a part, and then nothing in it may be unsafe.
	harmless, unsafe *regexp.Regexp
}

var (
	discord = &platform{
		"Discord", markdown.Discord, utf8.RuneCountInString,
		regexp.MustCompile("(?s)\\\\[[:punct:]]|```.*?```|`` .*? ``|`[^`]+`"),
		regexp.MustCompile("@everyone|@here|<[@#]|[`\\\\]"),
	}
	slack = &platform{
		"Slack", markdown.Slack, func(s string) int { return len(utf16.Encode([]rune(s))) },
		regexp.MustCompile(`(?m)^> |&(amp|lt|gt);|<(https?://|mailto:)[^<>\n]*>`),
		regexp.MustCompile(`[<>&]`),
	}
	matrix = &platform{
		"Matrix", matrixHTML, func(s string) int { return jsonSize(s) - matrixMinLimit },
		regexp.MustCompile(`</?(b|i|s|br|code|pre|blockquote|a)>|<a href="https?://[^"<>]*">|<code class="language-[^"<>]*">|&(amp|lt|gt|#96);`),
		regexp.MustCompile("[<>&`]"),
	}
	platforms = []*platform{discord, slack, matrix}
)

// matrixMinLimit is added to each limit.
const matrixMinLimit = 256

func matrixHTML(source string, limit int) []string {
	parts := markdown.Matrix(source, limit+matrixMinLimit)
	for i, part := range parts {
		parts[i] = markdown.MatrixLines(part)
	}
	return parts
}

// jsonSize is the most that Matrix's canonical JSON takes for a string, without its quotes.
func jsonSize(s string) int {
	size := len(s) + strings.Count(s, `"`) + strings.Count(s, `\`) + strings.Count(s, "\n")
	for _, r := range s {
		if r < ' ' && r != '\n' {
			size += len(`\u0000`) - 1
		}
	}
	return size
}

// check holds parts to what is promised whatever the source.
func (p *platform) check(t rapid.TB, parts []string, limit int) {
	t.Helper()
	for _, part := range parts {
		switch {
		case p.size(part) > limit:
			t.Fatalf("%s: over the limit of %d: %q", p.name, limit, part)
		case strings.TrimSpace(part) == "" || !utf8.ValidString(part):
			t.Fatalf("%s: blank or not UTF-8: %q", p.name, part)
		case strings.Count(part, "```")%2 != 0:
			t.Fatalf("%s: unbalanced fences: %q", p.name, part)
		case p.unsafe.MatchString(p.harmless.ReplaceAllString(part, " ")):
			t.Fatalf("%s: a ping or a broken escape: %q", p.name, part)
		}
	}
}

// letters make up the generated words. No markup has them, so they can be followed through.
const letters = "αβγδεж日本語𝒜𝒷"

// hiddenAddress repeats the label of a bare link in HTML.
var hiddenAddress = regexp.MustCompile(`<a href="[^"]*">`)

func lettersOf(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(letters, r) {
			return r
		}
		return -1
	}, hiddenAddress.ReplaceAllString(s, ""))
}

// filled draws up to most of the forms, with every W replaced by a draw of content.
func filled(content *rapid.Generator[string], most int, forms ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		var text strings.Builder
		for _, r := range strings.Join(rapid.SliceOfN(rapid.SampledFrom(forms), 1, most).Draw(t, "forms"), "") {
			if r == 'W' {
				text.WriteString(content.Draw(t, "content"))
			} else {
				text.WriteRune(r)
			}
		}
		return spell(text.String())
	})
}

func TestSplitProperties(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	word := rapid.StringOfN(rapid.RuneFrom([]rune(letters)), 1, 40, -1)
	line := filled(word, 10, "W", "W ", " # W", "**W** ", "_W W_", "~~W **W**~~", "´W & W´", "´´W´W´´", "[W W](https://x.io/a_b)",
		"[W](!channel)", "![W](@U1)", " https://x.io/W ", "<@1>", "<!here>", "@", "everyone", "&", "<", "*", "_", `\`, "|")
	document := filled(line, 8, "W\n", "W\n\n", "## W\n", "- W\n", "  - [x] W\n", "1. W\n", "> W\n", "> - W\n", "\n    W\n\n",
		"\n~~~go\nW\n\n´´´\nW\n~~~\n", "\n|a|b|\n|-|-|\n|W|W|\n\n", "\n***\n", "<div>W</div>\n")

	rapid.Check(t, func(t *rapid.T) {
		source, limit := document.Draw(t, "source"), rapid.IntRange(16, 300).Draw(t, "limit")
		for _, p := range platforms {
			parts := p.convert(source, limit)
			p.check(t, parts, limit)
			if got, want := lettersOf(strings.Join(parts, "")), lettersOf(source); got != want {
				t.Fatalf("%s: text changed in %q:\n got %s\nwant %s", p.name, parts, got, want)
			}
			if len(parts) > len(source) {
				t.Fatalf("%s: %d parts of %d bytes: some did not advance", p.name, len(parts), len(source))
			}
		}
	})
}

func FuzzConvert(f *testing.F) {
	for _, source := range []string{
		"# a\n- [ ] **b** `c`\n  > [d](https://x.io) <@1> @everyone",
		"````go\n```\na < b\n````\n|a|b|\n|-|:-:|\n|1|2|3|",
		"`a``b` ``c`d`` \\` &amp; \xff\x00",
		strings.Repeat("> - ", 40) + strings.Repeat("*a_[", 600),
	} {
		f.Add(source, uint8(0))
		f.Add(source, uint8(200))
	}
	f.Fuzz(func(t *testing.T, source string, limit uint8) {
		for _, p := range platforms {
			p.check(t, p.convert(source, int(limit)), max(int(limit), 16))
		}
	})
}
