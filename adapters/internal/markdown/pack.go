package markdown

import "strings"

// block is a paragraph, a list item or a piece of code, in the platform's markup.
type block struct {
	// gap separates it from the block before, if they share a part.
	gap string
	// open and close are the fences of code, which every part with some of its rows repeats.
	open, close string
	// rows each fit a part, fences included.
	rows []string
}

// pack fills parts with blocks. It divides a block, between rows, only if no part could hold it whole.
func (f format) pack(blocks []block) []string {
	var (
		parts []string
		part  strings.Builder
		size  int
	)
	write := func(s string) {
		part.WriteString(s)
		size += f.size(s)
	}
	flush := func() {
		parts, size = append(parts, part.String()), 0
		part.Reset()
	}
	for _, b := range blocks {
		rows := b.rows
		if whole := strings.Join(rows, "\n"); f.size(b.open+whole+b.close) <= f.limit {
			rows = []string{whole}
		}
		lead, closing := b.gap+b.open, ""
		for _, row := range rows {
			if size > 0 && size+f.size(lead+row+b.close) > f.limit {
				write(closing)
				flush()
			}
			if size == 0 {
				lead = b.open
			}
			write(lead + row)
			lead, closing = "\n", b.close
		}
		write(closing)
	}
	if size > 0 {
		flush()
	}
	return parts
}
