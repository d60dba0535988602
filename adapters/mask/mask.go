// Package mask takes secrets out of text: those that it is given, and the well-known shapes of keys,
// tokens and private keys. Its work is linear in the text, and text with no secret is not copied.
package mask

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
)

const (
	// MinBytes is the length from which a value is unlikely to turn up in other text by chance.
	MinBytes = 8
	// Margin is how much text Part needs on each side of a cut to see the longest secret whole.
	Margin = 16 << 10
)

// Masker is safe for concurrent use. A nil Masker knows only the well-known shapes.
type Masker struct {
	literals []string
	// rules are listed under the first two bytes of their prefix. starts has a bit for each such pair.
	rules  map[uint16][]rule
	starts [1 << 16 / 64]uint64
}

var shapesOnly = New()

// New returns a Masker that also knows these secrets, as they are and as JSON and URLs escape them.
// It leaves out any that is shorter than MinBytes.
func New(secrets ...string) *Masker {
	m := &Masker{rules: map[uint16][]rule{}}
	for _, secret := range secrets {
		if len(secret) >= MinBytes {
			m.literals = append(m.literals, secret, inJSON(secret, true), inJSON(secret, false), url.QueryEscape(secret), url.PathEscape(secret))
		}
	}
	m.literals = slices.Compact(slices.Sorted(slices.Values(m.literals)))
	rules := shapes()
	for _, literal := range m.literals {
		rules = append(rules, rule{literal, func(_ string, at, after int) span { return span{at, after} }})
	}
	for _, r := range rules {
		pair := pairAt(r.prefix, 0)
		m.rules[pair] = append(m.rules[pair], r)
		m.starts[pair/64] |= 1 << (pair % 64)
	}
	return m
}

func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // A string cannot fail.
	return quoted.String()[len(`"`) : quoted.Len()-len("\"\n")]
}

func pairAt(text string, i int) uint16 { return uint16(text[i])<<8 | uint16(text[i+1]) }

// span is text[start:end]. The zero span is no match.
type span struct{ start, end int }

// find yields the secrets in order. Those that overlap are joined.
func (m *Masker) find(text string) iter.Seq[span] {
	if m == nil {
		m = shapesOnly
	}
	return func(yield func(span) bool) {
		// lastKey is the last shape that is one word. Only a literal can add to it: trying
		// a shape inside it again would take quadratic time.
		var last, lastKey span
		for i := 0; i < len(text)-1; i++ {
			pair := pairAt(text, i)
			if m.starts[pair/64]&(1<<(pair%64)) == 0 {
				continue
			}
			for _, r := range m.rules[pair] {
				if !strings.HasPrefix(text[i:], r.prefix) {
					continue
				}
				isKey := r.prefix != pemBegin && !slices.Contains(m.literals, r.prefix)
				if isKey && lastKey.start < i && i < lastKey.end {
					continue
				}
				found := r.match(text, i, i+len(r.prefix))
				if isKey && found.end > lastKey.end {
					lastKey = found
				}
				switch {
				case found.end == 0:
				case found.start < last.end:
					last = span{min(last.start, found.start), max(last.end, found.end)}
				case last.end > 0 && !yield(last):
					return
				default:
					last = found
				}
			}
		}
		if last.end > 0 {
			yield(last)
		}
	}
}

// labelKey is new in each process, so a stored mask is no help in guessing its secret.
var labelKey = []byte(rand.Text())

// maskOf tells secrets apart, so that Restore can put each back.
func maskOf(secret string) string {
	hash := hmac.New(sha256.New, labelKey)
	hash.Write([]byte(secret))
	return fmt.Sprintf("[secret:%x]", hash.Sum(nil)[:4])
}

// Text replaces each secret with a mask such as [secret:1f0c9a7e]. Masking the result again changes nothing.
func (m *Masker) Text(text string) string { return m.Part(text, 0, len(text)) }

// Part is Text for text[from:to]. A secret that a cut goes through is masked whole.
func (m *Masker) Part(text string, from, to int) string { return m.replace(text, from, to, maskOf) }

// Lines is Text that keeps each line at its number, though a secret has several.
func (m *Masker) Lines(text string) string {
	return m.replace(text, 0, len(text), func(secret string) string {
		return maskOf(secret) + strings.Repeat("\n", strings.Count(secret, "\n"))
	})
}

// Secrets returns the secrets that text holds.
func (m *Masker) Secrets(text string) (secrets []string) {
	for s := range m.find(text) {
		secrets = append(secrets, text[s.start:s.end])
	}
	return secrets
}

// Stars replaces each secret with ***, for logs and other output that no agent edits.
func (m *Masker) Stars(text string) string {
	return m.replace(text, 0, len(text), func(string) string { return "***" })
}

func (m *Masker) replace(text string, from, to int, with func(secret string) string) string {
	var masked strings.Builder
	for s := range m.find(text) {
		if s.start >= to {
			break
		}
		if s.end > from {
			masked.WriteString(text[from:max(from, s.start)])
			masked.WriteString(with(text[s.start:s.end]))
			from = min(s.end, to)
		}
	}
	if masked.Len() == 0 {
		return text[from:to]
	}
	masked.WriteString(text[from:to])
	return masked.String()
}

// Unfinished is Text for all that has been written of a longer text, such as a streamed answer.
// It leaves out an ending that may yet become a secret.
func (m *Masker) Unfinished(text string) string {
	end := len(strings.TrimRightFunc(text, func(r rune) bool { return '!' <= r && r <= '~' }))
	if i := strings.LastIndex(text, pemBegin); i >= 0 && len(text)-i < Margin && !strings.Contains(text[i:], pemEnd) {
		end = min(end, i)
	}
	if m != nil {
		for _, literal := range m.literals {
			for i := max(0, len(text)-len(literal)); i < end; i++ {
				if strings.HasPrefix(literal, text[i:]) {
					end = i
				}
			}
		}
	}
	return m.Part(text, 0, end)
}
