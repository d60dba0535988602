package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// indent sets a message's lines apart from the speakers, so that no text can imitate a speaker's line.
const indent = "  "

// screen shows the room on out, and the prompt and our own notices on errOut.
type screen struct {
	out, errOut io.Writer
	color       bool
	// width is zero if out is not a terminal.
	width int
	// prompting is set while the cursor stands after a prompt.
	prompting bool
	// live are the lines above the cursor that showLive may replace.
	live []string
}

func (s *screen) prompt(user string) {
	if !s.prompting {
		s.showLive(nil)
		fmt.Fprint(s.errOut, s.styled("1", printable(user)+"> "))
		s.prompting = true
	}
}

// leavePrompt starts a new line rather than erase one, as the person may have begun to type.
func (s *screen) leavePrompt() {
	s.showLive(nil)
	if s.prompting {
		fmt.Fprintln(s.errOut)
		s.prompting = false
	}
}

func (s *screen) notice(text string) {
	s.leavePrompt()
	fmt.Fprintln(s.errOut, s.styled("2", printable(text)))
}

// message shows who spoke, in that member's color, and their text below.
func (s *screen) message(m roomMessage, members []listedMember) {
	const colors = "7653421" // The first is for people.
	index := 1 + slices.IndexFunc(members, func(member listedMember) bool { return member.Agent == m.Agent })
	speaker := m.User
	if m.Agent != "" {
		speaker = fmt.Sprintf("%s (%s)", m.Agent, m.Endpoint)
	}
	if m.ThreadID != "" {
		speaker += " in thread " + m.ThreadID
	}
	lines := strings.Split(m.Text, "\n")
	for _, a := range m.Attachments {
		lines = append(lines, fmt.Sprintf("[attached: %s %s]", a.Name, a.URL))
	}

	s.leavePrompt()
	fmt.Fprintln(s.out, s.styled("1;3"+string(colors[index%len(colors)]), printable(speaker)))
	inCode := false
	for _, line := range lines {
		line = strings.TrimRight(indent+printable(line), " ")
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		} else if !inCode && s.width > 0 {
			line = wrapped(line, s.width)
		}
		fmt.Fprintln(s.out, line)
	}
	fmt.Fprintln(s.out)
}

// wrapped breaks a line between words, where the terminal would break it inside one.
func wrapped(line string, width int) string {
	var b strings.Builder
	column := 0
	for word := range strings.SplitAfterSeq(line, " ") {
		length := utf8.RuneCountInString(word)
		if column > len(indent) && column+length > width {
			b.WriteString("\n" + indent)
			column = len(indent)
		}
		b.WriteString(word)
		column += length
	}
	return b.String()
}

func (s *screen) styled(sgr, text string) string {
	if !s.color {
		return text
	}
	return "\x1b[" + sgr + "m" + text + "\x1b[0m"
}

// printable keeps a model's or a person's text from sending control codes to the terminal.
func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, line)
}
