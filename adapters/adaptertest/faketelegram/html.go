package faketelegram

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/PaulSonOfLars/gotgbot/v2"
)

var (
	entityTypes = map[string]string{"b": "bold", "i": "italic", "s": "strikethrough", "code": "code", "pre": "pre", "blockquote": "blockquote", "a": "text_link"}
	username    = regexp.MustCompile(`\B@\w{4,32}`)
)

func units(text string) int64 { return int64(len(utf16.Encode([]rune(text)))) }

// parseHTML returns the text that people see. As on Telegram, each @username outside code is a mention.
func (s *Server) parseHTML(source string) (text string, entities []gotgbot.MessageEntity, _ error) {
	var open []gotgbot.MessageEntity
	for d := xml.NewDecoder(strings.NewReader(source)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", nil, err
		}
		switch t := token.(type) {
		case xml.CharData:
			text += string(t)
		case xml.StartElement:
			e := gotgbot.MessageEntity{Type: entityTypes[t.Name.Local], Offset: units(text)}
			if e.Type == "" || e.Type == "text_link" && (len(t.Attr) != 1 || t.Attr[0].Name.Local != "href") {
				return "", nil, fmt.Errorf("unsupported start tag %q", t.Name.Local)
			} else if e.Type == "text_link" {
				e.Url = t.Attr[0].Value
			}
			if id, mention := strings.CutPrefix(e.Url, "tg://user?id="); mention {
				e.Type, e.Url, e.User = "text_mention", "", new(s.users[number(id)])
			}
			open = append(open, e)
		case xml.EndElement:
			e := open[len(open)-1]
			e.Length = units(text) - e.Offset
			open, entities = open[:len(open)-1], append(entities, e)
		}
	}
	for _, at := range username.FindAllStringIndex(text, -1) {
		mention := gotgbot.MessageEntity{Type: "mention", Offset: units(text[:at[0]]), Length: int64(at[1] - at[0])}
		if !slices.ContainsFunc(entities, func(e gotgbot.MessageEntity) bool {
			return (e.Type == "code" || e.Type == "pre") && e.Offset <= mention.Offset && mention.Offset < e.Offset+e.Length
		}) {
			entities = append(entities, mention)
		}
	}
	slices.SortStableFunc(entities, func(a, b gotgbot.MessageEntity) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.Length, a.Length))
	})
	return text, entities, nil
}
