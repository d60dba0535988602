package projection

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// What an approval shows within these fits one post on any platform, with the lines around it.
const (
	maxShownRunes = 1100
	maxShownLines = 40
)

// Approval returns the post that asks for an approval: who asks, for whom, and what would happen.
// What is too long goes whole into its File. A text or a diff is shown whole or not at all, so that nobody decides on an excerpt.
// where, if not empty, is Markdown that follows the person's name.
func Approval(s *engagement.State, q event.QuestionOpened, where string) Post {
	post := Post{Question: q.ID}
	var shown, diff string
	if p := q.Preview; p == nil {
		shown = argumentList(q.Text)
	} else {
		shown, diff = paragraphs(wording.Printable(p.Summary), argvBlock(p.Argv)), wording.Printable(strayBreak.ReplaceAllString(strings.ReplaceAll(p.Diff, "\r\n", "\n"), "\ufffd"))
	}
	const inFile = " is too long to show here, so all of it is in %s. Read that before you decide."
	switch whole := paragraphs(shown, diffBlock(diff)); {
	case fits(whole):
		shown = whole
	case diff != "" && q.Preview.Argv == nil && fits(paragraphs(summaryOpening(q.Preview), diffBlock(diff))):
		post.File = File{"approval.md", whole + "\n"}
		shown = paragraphs(summaryOpening(q.Preview), diffBlock(diff), fmt.Sprintf("The rest"+inFile, wording.Code(post.File.Name)))
	case fits(shown):
		post.File = File{"change.diff", diff}
		shown = paragraphs(shown, fmt.Sprintf("The change"+inFile, wording.Code(post.File.Name)))
	default:
		post.File = File{"approval.md", whole + "\n"}
		shown = paragraphs(summaryOpening(q.Preview), fmt.Sprintf("What it would do"+inFile, wording.Code(post.File.Name)))
	}

	who := "Answer"
	if q.ForAdmins && where == "" {
		who = "An admin can answer"
	}
	end := fmt.Sprintf("%s `!approve %s` or `!deny %[2]s`.", who, q.ID)
	opening := fmt.Sprintf("**Approval needed:** %s wants %s for %s%s.", q.Agent, wish(q), wording.Plain(wording.Person(s.Principal)), where)
	post.Text = paragraphs(opening, shown, end)
	post.EndAt = len(post.Text) - len(end)
	return post
}

// summaryOpening returns the first paragraphs of a preview's summary that fit, up to any block of quoted text.
func summaryOpening(p *event.Preview) (opening string) {
	if p == nil {
		return ""
	}
	for paragraph := range strings.SplitSeq(wording.Printable(p.Summary), "\n\n") {
		if strings.Contains(paragraph, "```") || !fits(paragraphs(opening, paragraph)) {
			break
		}
		opening = paragraphs(opening, paragraph)
	}
	return opening
}

// wish follows "wants".
func wish(q event.QuestionOpened) string {
	switch q.Tool {
	case engagement.ToolStart:
		return "to start work"
	case engagement.ToolPermission:
		return "to do this"
	default:
		return "to use " + wording.Code(q.Tool)
	}
}

// strayBreak matches what would show as a line break, and so could pass for another line of a diff.
var strayBreak = regexp.MustCompile("[\r\v\f\u0085\u2028\u2029]")

// fits counts each character that a platform may have to escape at the length of its escape.
func fits(markdown string) bool {
	runes := utf8.RuneCountInString(markdown) + strings.Count(markdown, "``")
	for _, special := range []string{"&", "<", ">", "@"} {
		runes += len("amp;") * strings.Count(markdown, special)
	}
	return runes <= maxShownRunes && strings.Count(markdown, "\n") < maxShownLines
}

func diffBlock(diff string) string {
	if diff == "" {
		return ""
	}
	return strings.Replace(wording.Fence(diff), "\n", "diff\n", 1)
}

var plainWord = regexp.MustCompile(`^[\w./:=,+@%-]+$`)

// quotedIfOdd shows where a word begins and ends, and every character in it.
func quotedIfOdd(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}

func argvBlock(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	words := slices.Clone(argv)
	for i, word := range words {
		words[i] = quotedIfOdd(word)
	}
	return wording.Fence(strings.Join(words, " "))
}

// argumentList shows each member of a JSON object in its order, a string without JSON's escapes.
func argumentList(object string) string {
	in := json.NewDecoder(strings.NewReader(object))
	if open, err := in.Token(); err != nil || open != json.Delim('{') {
		return wording.Fence(object)
	}
	var lines []string
	for in.More() {
		var raw json.RawMessage
		key, err := in.Token()
		if err != nil || in.Decode(&raw) != nil {
			return wording.Fence(object)
		}
		var value string
		if json.Unmarshal(raw, &value) != nil || strings.TrimSpace(value) == "" {
			value = string(raw)
		}
		line := "- " + wording.Code(quotedIfOdd(fmt.Sprint(key))) + ":"
		if wording.Line(value) == value && !strings.Contains(value, "`") {
			line += " " + wording.Code(value)
		} else {
			line += "\n" + wording.Fence(value)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
