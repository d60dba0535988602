package turn

import (
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// code matches Markdown code: fenced, inline or indented. Markup in there is being talked about, and stays.
const code = "```.*?```|`[^`\\n]*`|" + `\n\n(?:(?: {4}|\t)[^\n]*\n?)+`

var (
	sentenceBefore = regexp.MustCompile(`(?:[\pL\pN,:] |[("“'])$`)
	sentenceAfter  = regexp.MustCompile(`^(?: [\p{Ll}(]|[.,;:?)"”'](?:\W|$))`)
)

// isQuoted reports whether the markup that was found between before and after is only being talked
// about: it is in code, or in the middle of a sentence.
func isQuoted(before, found, after string) bool {
	const near = 8 // bytes
	return found[0] == '`' || found[0] == '\n' ||
		sentenceBefore.MatchString(before[max(0, len(before)-near):]) && sentenceAfter.MatchString(after[:min(near, len(after))])
}

// removeMarkup removes the pattern's matches, except those that are quoted, and returns them.
func removeMarkup(pattern *regexp.Regexp, text string) (rest string, removed []string) {
	var kept strings.Builder
	from := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		if found := text[at[0]:at[1]]; !isQuoted(text[:at[0]], found, text[at[1]:]) {
			kept.WriteString(text[from:at[0]])
			from, removed = at[1], append(removed, found)
		}
	}
	return strings.TrimSpace(kept.String() + text[from:]), removed
}

// The marks that models put around their reasoning, when their server does not take it out.
const (
	reasoningTags  = `(?:think|thinking|(?:seed|mm|antml):think(?:ing)?)`
	reasoningOpen  = `<` + reasoningTags + `>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel>thought|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>`
	reasoningClose = `</` + reasoningTags + `>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>`
	// answerOpen ends the reasoning even where that was not closed.
	answerOpen = `<final>|(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>`
)

var (
	reasoningMark = regexp.MustCompile(`(?is)` + code + `|(` + reasoningOpen + `)|(` + reasoningClose + `)|` + answerOpen + `|</final>`)
	// leadingReasoning has tags that are also ordinary XML names, so they count only where they open the reply.
	leadingReasoning = regexp.MustCompile(`(?is)^\s*<(?:thought|reasoning)>.*?(?:</(?:thought|reasoning)>|$)`)
	// reasoningEnd looks at only the backticks that touch it, since thoughts may leave code unclosed.
	reasoningEnd = regexp.MustCompile("(?i)`(?:" + reasoningClose + "|<final>)`|" + reasoningClose + `|<\|end\|>|` + answerOpen)
	closedLater  = regexp.MustCompile(`(?i)</final>|` + reasoningClose)
	// controlToken matches the tokens that end a turn or frame an answer, or code.
	controlToken = regexp.MustCompile(`(?s)` + code + `|(?:<\|start\|>|<\|im_start\|>)assistant|<\|channel\|>\w+|<\|\w+\|>|<｜[^｜\n]{1,40}｜>|<(?:start|end)_of_turn>`)
	answerTags   = regexp.MustCompile(`(?is)^<answer>(.*)</answer>$`)
)

// withoutMarkup returns the text that people may read.
func withoutMarkup(text string) string {
	text, _ = cutToolCalls(withoutReasoning(text), nil)
	return withoutControlWords(text)
}

// withoutReasoning removes each stretch from an opening mark to a closing one, or to the end if the
// model was cut off. Some chat templates write the opening mark themselves, so a closing mark alone
// ends a stretch that began with the text.
func withoutReasoning(text string) string {
	if !strings.ContainsAny(text, "<[◁") {
		return strings.TrimSpace(text)
	}
	text = leadingReasoning.ReplaceAllString(text, "")
	var kept strings.Builder
	inFinal := false
	for {
		mark := reasoningMark.FindStringSubmatchIndex(text)
		if mark == nil {
			break
		}
		before, found, after := text[:mark[0]], text[mark[0]:mark[1]], text[mark[1]:]
		switch text = after; {
		case isQuoted(before, found, after):
			kept.WriteString(before + found)
		case mark[2] >= 0:
			kept.WriteString(before)
			text, inFinal = afterReasoning(after, inFinal)
		case mark[4] >= 0 && !inFinal:
			kept.Reset()
		default:
			kept.WriteString(before)
		}
	}
	return strings.TrimSpace(kept.String() + text)
}

// afterReasoning returns what follows the reasoning that text begins with. inFinal is set if that is
// an answer in <final> tags, around which the reasoning may yet be closed.
func afterReasoning(text string, wasInFinal bool) (rest string, inFinal bool) {
	for {
		end := reasoningEnd.FindStringIndex(text)
		if end == nil {
			return "", false
		}
		found := text[end[0]:end[1]]
		switch text = text[end[1]:]; {
		case found[0] == '`':
		case wasInFinal || !strings.EqualFold(found, "<final>"):
			return text, wasInFinal
		default:
			// A <final> that the reasoning only mentions is followed by the reasoning's end, not by its own.
			next := closedLater.FindStringIndex(text)
			if next != nil && !strings.EqualFold(text[next[0]:next[1]], "</final>") {
				return text[next[1]:], false
			}
			return text, true
		}
	}
}

// silence is the silence word, with the punctuation that models put around it.
const silence = `(?:\{\s*"\w+"\s*:\s*"` + engagement.Silence + `"\s*\}|[*_"\[<(]*` + engagement.Silence + `[*_"\]>)/]*)\.?`

var (
	onlySilence     = regexp.MustCompile(`(?i)^(?:` + silence + `\s*)+$`)
	leadingSilence  = regexp.MustCompile(`^(?:` + silence + `(?:[ \t]*\n|:|[ \t]+[-–—]|\.)\s*)+|^` + silence + `[ \t]+(\p{Lu})`)
	trailingSilence = regexp.MustCompile(`([\n.!?。！？\p{So}])(?:\s*` + silence + `)+$`)
)

// withoutControlWords removes a model's special tokens, and the silence word where it stands apart
// from a real answer. A reply of that word alone becomes engagement.Silence.
func withoutControlWords(text string) string {
	if strings.Contains(text, "<") {
		text, _ = removeMarkup(controlToken, text)
		text = strings.TrimSpace(answerTags.ReplaceAllString(text, "$1"))
	}
	switch {
	case onlySilence.MatchString(text):
		return engagement.Silence
	case strings.Contains(text, engagement.Silence):
		return strings.TrimSpace(trailingSilence.ReplaceAllString(leadingSilence.ReplaceAllString(text, "$1"), "$1"))
	}
	return text
}
