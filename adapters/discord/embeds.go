package discord

import "strings"

// embed is a bot's card, or a link's preview.
type embed struct {
	Author                  struct{ Name string }
	Title, URL, Description string
	Fields                  []struct{ Name, Value string }
	Footer                  struct{ Text string }
}

// component is a button, a text or a container of others.
type component struct {
	Content, Label, URL string
	Components          []component
	Accessory           *component
}

type poll struct {
	Question struct{ Text string }
	Answers  []struct {
		Media struct{ Text string } `json:"poll_media"`
	}
}

// beside returns what a message shows beside its content, in the same markup.
func (b body) beside() string {
	var shown []string
	for _, e := range b.Embeds {
		shown = append(shown, e.Author.Name, labelled(e.Title, e.URL), e.Description)
		for _, f := range e.Fields {
			shown = append(shown, f.Name+": "+f.Value)
		}
		shown = append(shown, e.Footer.Text)
	}
	for _, c := range b.Components {
		shown = append(shown, c.text())
	}
	for _, s := range b.Stickers {
		shown = append(shown, "[sticker: "+s.Name+"]")
	}
	if b.Poll != nil {
		shown = append(shown, "Poll: "+b.Poll.Question.Text)
		for _, a := range b.Poll.Answers {
			shown = append(shown, "- "+a.Media.Text)
		}
	}
	return strings.TrimSpace(joinNonEmpty("\n", shown...))
}

func (c component) text() string {
	shown := []string{c.Content, labelled(c.Label, c.URL)}
	for _, inner := range c.Components {
		shown = append(shown, inner.text())
	}
	if c.Accessory != nil {
		shown = append(shown, c.Accessory.text())
	}
	return joinNonEmpty("\n", shown...)
}

func labelled(label, address string) string {
	if label == "" || address == "" {
		return label
	}
	return label + " (" + address + ")"
}
