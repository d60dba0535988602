package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// tolerant decodes as much of a value as has the expected types. Apps and Slack keep adding shapes.
type tolerant[T any] struct{ value T }

func (t *tolerant[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &t.value)
	return nil
}

// block is any block, element or text object. One that is not known shows the texts that it has.
type block struct {
	Type      string    `json:"type"`
	Text      blockText `json:"text"`
	Title     blockText `json:"title"`
	AltText   string    `json:"alt_text"`
	URL       string    `json:"url"`
	UserID    string    `json:"user_id"`
	ChannelID string    `json:"channel_id"`
	Name      string    `json:"name"`
	Fields    []block   `json:"fields"`
	Elements  []block   `json:"elements"`
	Accessory *block    `json:"accessory"`
	Rows      [][]block `json:"rows"`
}

// blockText is a string, or a text object.
type blockText string

func (t *blockText) UnmarshalJSON(data []byte) error {
	var object struct{ Text string }
	if json.Unmarshal(data, (*string)(t)) != nil && json.Unmarshal(data, &object) == nil {
		*t = blockText(object.Text)
	}
	return nil
}

var typedBrackets = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// markup returns what a block shows, in the markup of a message's text.
func (b block) markup() string {
	switch b.Type {
	case "table":
		rows := make([]string, len(b.Rows))
		for i, cells := range b.Rows {
			rows[i] = "|"
			for _, cell := range cells {
				rows[i] += " " + strings.ReplaceAll(cell.markup(), "\n", " ") + " |"
			}
		}
		return lines(rows...)
	case "rich_text_section", "rich_text_preformatted", "rich_text_quote":
		return strings.Join(markupOf(b.Elements), "")
	case "text", "raw_text":
		return typedBrackets.Replace(string(b.Text))
	case "user":
		return "<@" + b.UserID + ">"
	case "channel":
		return "<#" + b.ChannelID + ">"
	case "emoji":
		return ":" + b.Name + ":"
	case "image":
		return lines(string(b.Title), "[image: "+b.AltText+"]")
	}
	shown := slices.Concat([]string{string(b.Title), link(b.URL, string(b.Text))}, markupOf(b.Fields), markupOf(b.Elements))
	if b.Accessory != nil {
		shown = append(shown, b.Accessory.markup())
	}
	return lines(shown...)
}

func markupOf(blocks []block) []string {
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		texts[i] = b.markup()
	}
	return texts
}

func link(address, label string) string {
	if address == "" {
		return label
	}
	return "<" + address + "|" + label + ">"
}

// lines joins the texts that are not empty.
func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// card is an item of a message's attachments: a forwarded message, a pasted table, a link's preview or an app's alert.
type card struct {
	IsShare     bool   `json:"is_share"`
	IsMsgUnfurl bool   `json:"is_msg_unfurl"`
	AuthorID    string `json:"author_id"`
	AuthorName  string `json:"author_name"`
	// TS is a number, and so is left empty, on an app's card.
	TS        timestamp                       `json:"ts"`
	Pretext   string                          `json:"pretext"`
	Title     string                          `json:"title"`
	TitleLink string                          `json:"title_link"`
	Text      string                          `json:"text"`
	Fields    []struct{ Title, Value string } `json:"fields"`
	Blocks    []block                         `json:"blocks"`
	Footer    string                          `json:"footer"`
	Fallback  string                          `json:"fallback"`
	Files     []file                          `json:"files"`
}

func (c card) markup() string {
	shown := []string{c.Pretext, c.AuthorName, link(c.TitleLink, c.Title), c.Text}
	for _, f := range c.Fields {
		shown = append(shown, strings.TrimPrefix(f.Title+": "+f.Value, ": "))
	}
	return cmp.Or(lines(slices.Concat(shown, markupOf(c.Blocks), []string{c.Footer})...), c.Fallback)
}

// addBeside adds what m shows beside its text.
func (c *chat) addBeside(ctx context.Context, out *adapters.Message, m message) {
	read := func(markup string) string {
		text, _ := c.readText(ctx, markup)
		return text
	}
	for _, b := range m.Blocks.value {
		// Slack repeats a message's text as rich_text, and apps repeat it as a section.
		if shown := read(b.markup()); shown != out.Text && (b.Type != "rich_text" || m.Text == "") {
			out.Text = adapters.WithQuotation(out.Text, shown)
		}
	}
	for _, a := range m.Attachments.value {
		if !a.IsShare && !a.IsMsgUnfurl {
			out.Text = adapters.WithQuotation(out.Text, read(a.markup()))
			continue
		}
		forward := adapters.Forward{
			Author: adapters.Person{ID: adapters.UserID(a.AuthorID), Name: a.AuthorName},
			Text:   read(cmp.Or(a.Text, lines(markupOf(a.Blocks)...), a.Fallback)), Files: c.attachments(a.Files),
		}
		if a.TS != "" {
			forward.At = a.TS.time()
		}
		out.Forwards = append(out.Forwards, forward)
	}
}
