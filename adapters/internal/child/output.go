package child

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters/mask"
)

// A program's first error is near the head of its output, and its result in the tail.
const (
	headBytes = 8 << 10
	tailBytes = 24 << 10
)

// output keeps the head and the tail of what is written to it, and enough beyond each to recognise a secret there.
type output struct {
	mask       *mask.Masker
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	n := min(len(p), headBytes+mask.Margin-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	o.tail = o.tail[max(0, len(o.tail)-tailBytes-mask.Margin):]
	return len(p), nil
}

// String masks a secret that the gap cuts through. It also leaves out the words there, for callers that know further secrets.
func (o *output) String() string {
	text := string(o.head) + string(o.tail)
	if len(text) > headBytes+tailBytes {
		head, tail := len(strings.TrimRightFunc(text[:headBytes], inWord)), len(strings.TrimLeftFunc(text[len(text)-tailBytes:], inWord))
		text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", o.mask.Part(text, 0, head), o.total-int64(head+tail), o.mask.Part(text, len(text)-tail, len(text)))
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// inWord reports whether a key or a token may have r in it.
func inWord(r rune) bool { return '!' <= r && r <= '~' && r != '"' }
