package main

import (
	"fmt"
	"slices"
	"strings"
)

// maxLiveLines bounds the live lines, since those that scroll off the screen could not be rewritten.
const maxLiveLines = 12

// showLive replaces the live lines with these posts. They stand above the cursor's line, which keeps
// whatever the person has typed so far.
func (s *screen) showLive(posts []livePost) {
	var lines []string
	for _, p := range posts {
		if p.Kind == "preview" {
			lines = append(lines, printable(fmt.Sprintf("%s (%s)", p.Agent, p.Endpoint)))
		}
		for line := range strings.Lines(p.Text) {
			if p.Kind == "status" {
				line = strings.NewReplacer("**", "", `\`, "").Replace(line)
			}
			if line = strings.TrimRight(printable(line), " "); line != "" {
				lines = append(lines, strings.Split(wrapped(indent+line, s.width), "\n")...)
			}
		}
	}
	if lines = lines[max(len(lines)-maxLiveLines, 0):]; slices.Equal(lines, s.live) {
		return
	}
	const saveCursor, restoreCursor, noWrapping, wrapping, down = "\x1b7", "\x1b8", "\x1b[?7l", "\x1b[?7h", "\x1bD"
	const up, deleteLines, insertLines = 'A', 'M', 'L'
	times := func(n int, command rune) string {
		if n <= 0 { // A terminal reads zero as one.
			return ""
		}
		return fmt.Sprintf("\x1b[%d%c", n, command)
	}
	old, more := len(s.live), len(lines)-len(s.live)
	var b strings.Builder
	b.WriteString(strings.Repeat(down, max(more, 0)) + times(more, up)) // It scrolls if there is no room below.
	b.WriteString(saveCursor + times(old, up) + times(old, deleteLines) + times(len(lines), insertLines) + noWrapping)
	for _, line := range lines {
		b.WriteString("\r" + s.styled("2", line) + "\n")
	}
	b.WriteString(wrapping + restoreCursor + strings.Repeat(down, max(more, 0)) + times(-more, up))
	fmt.Fprint(s.out, b.String())
	s.live = lines
}

// lineEntered removes the live lines after the person's Enter, which has put their line between those and the cursor.
func (s *screen) lineEntered(text string) {
	if len(s.live) > 0 {
		rows := max(len([]rune(text))-1, 0)/s.width + 1
		fmt.Fprintf(s.out, "\x1b[%dA\x1b[%dM\x1b[%dB", len(s.live)+rows, len(s.live), rows)
		s.live = nil
	}
}
