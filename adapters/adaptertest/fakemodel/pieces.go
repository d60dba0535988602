package fakemodel

import (
	"io"
	"strings"
	"unicode/utf8"
)

// Pieces cuts text between characters. Each of sizes gives the bytes of a piece, less one, and they repeat.
func Pieces(text string, sizes []byte) (pieces []string) {
	for i := 0; text != ""; i++ {
		end := pieceSize(sizes, i, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}

// Packets returns a reader that gives a body in reads of those sizes, as Pieces takes them, even inside a character.
func Packets(body string, sizes []byte) io.Reader {
	var packets []io.Reader
	for i := 0; body != ""; i++ {
		end := pieceSize(sizes, i, len(body))
		packets, body = append(packets, strings.NewReader(body[:end])), body[end:]
	}
	return io.MultiReader(packets...)
}

func pieceSize(sizes []byte, i, left int) int {
	if len(sizes) == 0 {
		return left
	}
	return min(int(sizes[i%len(sizes)])+1, left)
}
