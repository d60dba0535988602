package mask_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/greenroom/greenroom/adapters/mask"
)

// The keys are put together here, so that no scanner takes this file for a leak.
const (
	random = "Zq7Xw2Lp9Rt4Vb6Nm1Kc8Hd3Jf5Gs0Ya"
	own    = `correct "horse" battery`
	github = "ghp_" + random + "abcd"
	pem    = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + random + random + "\n" + random + random + "\nZq7X==\n-----END RSA PRIVATE KEY-----"
)

var (
	masker = mask.New(own, "short")
	keys   = []string{
		":AA" + random + "b", own, github, pem, "github_pat_11" + random + "_" + random, "xoxb-" + "1234567890-1234567890-" + random, "xapp-1-A1-" + random,
		"sk-" + random, "sk-ant-api03-" + random + "-_" + random, "sk-proj-" + random, "sk_live_" + random, "AIza" + random + "-_a",
		"AKIA" + "ZQ7XW2LP4RT4VB6N", "eyJ" + random + ".eyJ" + random + "." + random, "MTIzNDU2Nzg5MDEyMzQ1Njc4" + ".Gabcde." + random,
		"SG." + random[:22] + "." + random + random[:11], "hf_" + random, "npm_" + random, "glpat-" + random[:20],
		"syt_Ym90_" + random[:20] + "_1a2B3c", "mct_" + random[:30],
	}
	masks = regexp.MustCompile(`\[secret:[0-9a-f]{8}\]`)
)

func plain(masked string) string { return masks.ReplaceAllString(masked, "#") }

func TestKeysAreMaskedWhereverTheyStand(t *testing.T) {
	for _, key := range keys {
		for _, around := range []string{"#", "use #.", "KEY=#\r\n", "`#` and #", "\n-#", `a\n#"`, "?key%3D#&", "\x1b[1;32m#\x1b[0m", "鍵は#です"} {
			got := masker.Text(strings.ReplaceAll(around, "#", key))
			if plain(got) != around || masker.Text(got) != got {
				t.Errorf("%q in %q: got %q", key, around, got)
			}
		}
		arguments, _ := json.Marshal(map[string]string{"content": "a\n" + key + "\nb"})
		if got := plain(masker.Text(string(arguments))); got != `{"content":"a\n#\nb"}` {
			t.Errorf("%q in JSON: got %s", key, got)
		}
	}
	for text, want := range map[string]string{
		"postgres://app:" + random + "@db/app":                    "postgres://app:#@db/app",
		"aws_secret_access_key = " + random + "/+abcdef":          "aws_secret_access_key = #",
		"Authorization: Bearer " + random + ".":                   "Authorization: Bearer #.",
		"https://hooks.slack.com/services/T0123/B0123/" + random:  "https://hooks.slack.com/services/#",
		"> " + strings.ReplaceAll(pem, "\n", "\n> ") + "\nthanks": "> #\nthanks",
		strings.Split(pem, "\nZq7X==")[0] + "\nis all I copied":   "#\nis all I copied",
	} {
		if got := masker.Text(text); plain(got) != want || masker.Text(got) != got {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	texts := []string{
		"commit 3f786850e387550fdab836ed7e6dc881de23001b", "123e4567-e89b-12d3-a456-426614174000", "a short word", "h1:" + random + random[:11] + "=",
		"task-" + random, "sk-learn-classifier-2024-version", "xoxb-your-bot-token-goes-here", "ghp_" + strings.Repeat("x", 36),
		"postgres://user:password@localhost/db", "https://u:${PASSWORD_1}@h", "Bearer ${ACCESS_TOKEN}", "secretAccessKey: config.secretAccessKey",
		`const begin, end = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"`, strings.ReplaceAll(pem, "RSA PRIVATE KEY", "CERTIFICATE"),
		"?X-Amz-Credential=AKIA" + "ZQ7XW2LP4RT4VB6N%2F2026", "npm_config_registry", "mat_multiply_transposed_in_place_3x3_float32", "",
	}
	files, _ := filepath.Glob("../../venues/internal/engagement/*.go")
	for _, name := range append(files, "../../go.sum", "../../docs/configuration.md") {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(content))
	}
	for _, text := range texts {
		if got := masker.Text(text); got != text {
			t.Errorf("%.200q was masked", text)
		}
	}
}

func TestNoCutShowsPartOfAKey(t *testing.T) {
	whole := "one # two"
	for _, key := range keys {
		text := "one " + key + " two"
		for i := range len(text) + 1 {
			head, tail, sofar := plain(masker.Part(text, 0, i)), plain(masker.Part(text, i, len(text))), plain(masker.Unfinished(text[:i]))
			if !strings.HasPrefix(whole, head) || !strings.HasSuffix(whole, tail) || !strings.HasPrefix(whole, sofar) {
				t.Fatalf("%q cut at %d: got %q and %q, and %q while unfinished", key, i, head, tail, sofar)
			}
		}
		if got := plain(masker.Unfinished(text)); got != "one # " {
			t.Errorf("%q: got %q while unfinished", key, got)
		}
	}
}

func TestFiles(t *testing.T) {
	utf16 := unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	wide, _ := utf16.NewEncoder().Bytes([]byte("é " + github))
	masked, found := masker.File(wide, false)
	if text, _ := utf16.NewDecoder().Bytes(masked); !found || plain(string(text)) != "é #" {
		t.Errorf("UTF-16: got %q", text)
	}
	if masked, found := masker.File([]byte("caf\xe9 "+github), false); !found || plain(string(masked)) != "caf\xe9 #" {
		t.Errorf("Latin-1: got %q", masked)
	}
	archive := []byte("PK\x00 " + github)
	if masked, found := masker.File(archive, false); found || !bytes.Equal(masked, archive) {
		t.Errorf("an archive became %q", masked)
	}
	if _, found := masker.File(archive, true); !found {
		t.Error("a text file with a NUL was not masked")
	}
}

func TestRestore(t *testing.T) {
	original := "a: " + github + "\nb: sk-" + random + "\nnote: [secret:00000000]\n"
	lines := strings.SplitAfter(masker.Text(original), "\n")
	got, err := masker.Restore(lines[2]+lines[1]+"c: 1\n"+lines[0], original)
	if want := "note: [secret:00000000]\nb: sk-" + random + "\nc: 1\na: " + github + "\n"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for edited, want := range map[string]string{masker.Text(own): "not in the file", strings.Replace(lines[1], " ", "x", 1): "would show"} {
		if got, err := masker.Restore(edited, original); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v", edited, got, err)
		}
	}
}

// BenchmarkRepeatedPrefixes shows that the cost stays linear. Quadratic work on a megabyte would take minutes.
func BenchmarkRepeatedPrefixes(b *testing.B) {
	for _, unit := range []string{"eyJ", "-eyJ", "eyJaaaaaaaaaaa.", "ghp_", "xoxb-", "xoxb-1", "://a", "Bearer ", "AccountKey", "AccountKey1", "MT", "AKIA", pem[:31], "-----BEGIN ", "%3DeyJ", strings.Repeat("-", 20) + "eyJ"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				masker.Text(text)
			}
		})
	}
}

func BenchmarkText(b *testing.B) {
	content, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		b.Fatal(err)
	}
	text := string(content)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		runtime.KeepAlive(masker.Text(text))
	}
}
