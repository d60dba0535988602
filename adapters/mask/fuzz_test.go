package mask_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/mask"
)

// checkHidden masks left+secret+right whole, in two parts and as a stream. All that shows must be of left or of right.
func checkHidden(t *testing.T, m *mask.Masker, left, secret, right string, at uint16) {
	t.Helper()
	text := left + secret + right
	cut := int(at) % (len(text) + 1)
	for how, masked := range map[string]string{
		"whole": m.Text(text), "by lines": m.Lines(text), "before a cut": m.Part(text, 0, cut), "after a cut": m.Part(text, cut, len(text)),
		"unfinished": m.Unfinished(text[:cut]), "unfinished, inside it": m.Unfinished(text[:len(left)+cut%len(secret)]),
	} {
		for _, shown := range masks.Split(masked, -1) {
			if shown = strings.TrimLeft(shown, "\n"); !strings.Contains(left, shown) && !strings.Contains(right, shown) {
				t.Fatalf("%q, %s (%d), is %q", text, how, cut, masked)
			}
		}
	}
}

func FuzzNoPartOfAKeyShows(f *testing.F) {
	planted := [][2]string{{"Bearer ", random}, {"AccountKey=", random + "/+abcdef"}, {"hooks.slack.com/services/", "T0123/B0123/" + random}}
	for _, key := range keys {
		body := strings.TrimPrefix(key, ":")
		planted = append(planted, [2]string{strings.TrimSuffix(key, body), body})
	}
	for i := range uint8(len(planted)) {
		f.Add("one", "two", i, uint16(30))
		for _, other := range []string{github, "Bearer", "a://b:", pem, pem[:100], pem[:len(pem)-15]} {
			f.Add(other, other, i, uint16(150))
		}
	}
	f.Fuzz(func(t *testing.T, before, after string, which uint8, cut uint16) {
		p := planted[int(which)%len(planted)]
		checkHidden(t, masker, before+" "+p[0], p[1], " "+after, cut)
	})
}

func FuzzNoPartOfAGivenSecretShows(f *testing.F) {
	forms := []func(string) string{strings.Clone, url.QueryEscape, url.PathEscape, inJSON(true), inJSON(false)}
	for form := range uint8(len(forms)) {
		f.Add("one", `pass "word" <é> & so`, "two", form, uint16(12))
		f.Add("abab", "abababab", "ab", form, uint16(7))
	}
	f.Fuzz(func(t *testing.T, before, secret, after string, form uint8, cut uint16) {
		if len(secret) < mask.MinBytes || !utf8.ValidString(secret) {
			t.Skip()
		}
		checkHidden(t, mask.New(secret), before, forms[int(form)%len(forms)](secret), after, cut)
	})
}

func inJSON(escapeHTML bool) func(string) string {
	return func(text string) string {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(text) // A string cannot fail.
		return quoted.String()[1 : quoted.Len()-2]
	}
}
