package matrix

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// maxNesting bounds the quotes and lists that are shown as nested, and so how much longer than its HTML a text can be.
const maxNesting = 4

var (
	typedID = regexp.MustCompile(`@[\w.=/+-]+:[\w.-]*\w(:\d+)?`)
	// replyFallback is the quotation with which older clients open a reply.
	replyFallback = regexp.MustCompile(`^> (\* )?<@.*\n(>.*\n)*\n?`)
	spaces        = regexp.MustCompile(`[ \t\r\n]+`)
)

// textOf returns a message as Markdown, with its mentions.
func textOf(r room, c content, isReply bool) (string, []adapters.Mention) {
	w := &writer{room: r, listed: c.Mentions}
	switch {
	case c.Format == event.FormatHTML && c.FormattedBody != "":
		w.html(c.FormattedBody)
	case isReply:
		w.prose(replyFallback.ReplaceAllString(c.Body, ""))
	default:
		w.prose(c.Body)
	}
	text := w.String()
	if c.Mentions == nil || len(w.mentions) > 0 {
		return text, w.mentions
	}
	// Some clients write only the name. A reply also lists the author of its parent, whom it does not address.
	for _, user := range c.Mentions.UserIDs {
		if name := r.person(user).Name; r.has(user) && strings.HasPrefix(text, name+":") {
			return "@" + text, []adapters.Mention{{User: adapters.UserID(user), End: len("@" + name)}}
		} else if r.has(user) && !isReply && len(c.Mentions.UserIDs) == 1 && c.Post == nil {
			if at := strings.Index(text, "@"+name); at >= 0 {
				return text, []adapters.Mention{{User: adapters.UserID(user), Start: at, End: at + len("@"+name)}}
			}
			return "@" + name + " " + text, []adapters.Mention{{User: adapters.UserID(user), End: len("@" + name)}}
		}
	}
	return text, nil
}

// plainText returns HTML as a message's body, for clients and notifications that show no HTML.
func plainText(source string) string {
	w := &writer{plain: true}
	w.html(source)
	return w.String()
}

// writer turns HTML into Markdown.
type writer struct {
	room room
	// listed, unless it is nil, says which pills are mentions. A forwarded message lists none.
	listed *event.Mentions
	// plain leaves out emphasis and mentions.
	plain bool

	text     []byte
	mentions []adapters.Mention
	// breaks is the number of newlines that are due before more text.
	breaks int
	// These count the open elements of a kind.
	quotes, code, pre, hidden int
	// lists holds the next number of each open list, or 0 if it has bullets.
	lists []int
	// href is the address of the open link, and label its text.
	href  string
	label strings.Builder
}

func (w *writer) String() string { return string(bytes.TrimRight(w.text, " \n")) }

func (w *writer) html(source string) {
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tokens.Next() != html.ErrorToken {
		switch t := tokens.Token(); {
		case t.Type != html.TextToken && (t.Data == "mx-reply" || t.Data == "script" || t.Data == "style"):
			count(&w.hidden, t.Type == html.StartTagToken)
		case w.hidden > 0:
		case t.Type == html.TextToken:
			w.characters(t.Data)
		case t.Type == html.StartTagToken || t.Type == html.SelfClosingTagToken || t.Type == html.EndTagToken:
			w.tag(t, t.Type != html.EndTagToken)
		}
	}
	w.endLink()
}

func count(open *int, opens bool) {
	if opens {
		*open++
	} else if *open > 0 {
		*open--
	}
}

func attribute(t html.Token, name string) string {
	if i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return t.Attr[i].Val
	}
	return ""
}

func (w *writer) characters(text string) {
	if w.pre == 0 {
		text = spaces.ReplaceAllString(text, " ")
		if w.href == "" && (w.breaks > 0 || len(w.text) == 0 || bytes.HasSuffix(w.text, []byte(" "))) {
			text = strings.TrimPrefix(text, " ")
		}
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	w.prose(text)
}

func (w *writer) tag(t html.Token, opens bool) {
	switch t.Data {
	case "b", "strong":
		w.emphasis("**")
	case "i", "em":
		w.emphasis("*")
	case "s", "del", "strike":
		w.write("~~")
	case "code":
		if count(&w.code, opens); w.pre == 0 {
			w.write("`")
		} else if language, ok := strings.CutPrefix(attribute(t, "class"), "language-"); ok && bytes.HasSuffix(w.text, []byte("```")) {
			w.text = append(w.text, language...)
		}
	case "pre":
		w.breaks = max(min(w.breaks, 1), 1)
		w.write("```")
		count(&w.pre, opens)
		w.breaks = 1
	case "a":
		if w.endLink(); opens {
			w.href = attribute(t, "href")
		}
	case "img":
		w.write(attribute(t, "alt"))
	case "br":
		w.breaks++
	case "blockquote":
		if count(&w.quotes, opens); opens {
			w.breaks = max(w.breaks, 1)
		} else {
			w.breaks = 2
		}
	case "ul", "ol", "li":
		w.list(t, opens)
	case "p", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "table":
		if len(w.lists) == 0 {
			w.breaks = 2
		} else if !opens {
			w.breaks = 1
		}
		if level, err := strconv.Atoi(t.Data[1:]); opens && err == nil {
			w.write(strings.Repeat("#", level) + " ")
		}
	case "div", "tr", "details", "summary", "caption":
		w.breaks = max(w.breaks, 1)
	case "td", "th":
		if !opens {
			w.write(" | ")
		}
	}
}

func (w *writer) emphasis(mark string) {
	if !w.plain && w.href == "" {
		w.write(mark)
	}
}

func (w *writer) list(t html.Token, opens bool) {
	w.breaks = max(w.breaks, 1)
	switch last := len(w.lists) - 1; {
	case t.Data == "ul" && opens:
		w.lists = append(w.lists, 0)
	case t.Data == "ol" && opens:
		start, _ := strconv.Atoi(attribute(t, "start"))
		w.lists = append(w.lists, max(start, 1))
	case last < 0:
	case t.Data != "li":
		if w.lists = w.lists[:last]; last == 0 {
			w.breaks = 2
		}
	case opens:
		marker := "- "
		if w.lists[last] > 0 {
			marker = strconv.Itoa(w.lists[last]) + ". "
			w.lists[last]++
		}
		w.write(strings.Repeat("   ", min(last, maxNesting)) + marker)
	}
}

func (w *writer) endLink() {
	href, label := w.href, strings.TrimSpace(w.label.String())
	w.href = ""
	w.label.Reset()
	if href == "" {
		return
	}
	switch uri, err := id.ParseMatrixURIOrMatrixToURL(href); {
	case err == nil && uri.UserID() != "" && w.plain:
		w.write(label)
	case err == nil && uri.UserID() != "":
		user := uri.UserID()
		name := cmp.Or(w.room.members[user].Name, strings.TrimPrefix(label, "@"))
		w.mention(personOf(user, name), w.listed == nil || slices.Contains(w.listed.UserIDs, user))
	case label == "" || label == href:
		w.write(href)
	default:
		w.write(label + " (" + href + ")")
	}
}

// prose takes a member's id that is typed out for a mention.
func (w *writer) prose(text string) {
	at := 0
	if w.code+w.pre == 0 && w.href == "" {
		for _, match := range typedID.FindAllStringIndex(text, -1) {
			if user := id.UserID(text[match[0]:match[1]]); w.room.has(user) {
				w.write(text[at:match[0]])
				w.mention(w.room.person(user), true)
				at = match[1]
			}
		}
	}
	w.write(text[at:])
}

func (w *writer) mention(of adapters.Person, counts bool) {
	name := "@" + of.Name
	if w.write(name); counts && w.quotes+w.code+w.pre == 0 {
		w.mentions = append(w.mentions, adapters.Mention{User: of.ID, Start: len(w.text) - len(name), End: len(w.text)})
	}
}

// write starts each line with the marks of the open quotes.
func (w *writer) write(text string) {
	if w.href != "" {
		w.label.WriteString(text)
		return
	}
	for line := range strings.Lines(text) {
		line, ends := strings.CutSuffix(line, "\n")
		if line != "" {
			if len(w.text) > 0 {
				w.text = append(w.text, strings.Repeat("\n", w.breaks)...)
			}
			if len(w.text) == 0 || w.breaks > 0 {
				w.text = append(w.text, strings.Repeat("> ", min(w.quotes, maxNesting))...)
			}
			w.text, w.breaks = append(w.text, line...), 0
		}
		if ends {
			w.breaks++
		}
	}
}
