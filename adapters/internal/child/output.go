package child

import (
	"bytes"
	"fmt"
	"strings"
)

// A program's first error is near the head of its output, and its result in the tail.
const (
	headBytes = 8 << 10
	tailBytes = 24 << 10
)

// output keeps the head and the tail of what is written to it.
type output struct {
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	n := min(len(p), headBytes-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	o.tail = o.tail[max(0, len(o.tail)-tailBytes):]
	return len(p), nil
}

// String leaves out the words that the gap cuts through, since half of a secret would escape masking.
func (o *output) String() string {
	text := string(o.head) + string(o.tail)
	if int64(len(text)) < o.total {
		head, tail := bytes.TrimRightFunc(o.head, inWord), bytes.TrimLeftFunc(o.tail, inWord)
		text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, o.total-int64(len(head)+len(tail)), tail)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// inWord reports whether a key or a token may have r in it.
func inWord(r rune) bool { return '!' <= r && r <= '~' && r != '"' }
