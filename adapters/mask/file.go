package mask

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// File masks a text file, and reports whether it held a secret. Any other file stays as it is, since
// a mask would damage it. saysText is set if the file's media type says that it is text.
func (m *Masker) File(data []byte, saysText bool) (masked []byte, found bool) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
		text, _ := utf16.NewDecoder().Bytes(data) // What is malformed is replaced, and is no error.
		if masked, found = m.File(text, true); !found {
			return data, false
		}
		masked, _ = utf16.NewEncoder().Bytes(masked)
		return masked, true
	}
	if !saysText && (bytes.IndexByte(data[:min(len(data), 8<<10)], 0) >= 0 || bytes.HasPrefix(data, []byte("%PDF-"))) {
		return data, false
	}
	text := string(data)
	if masked := m.Text(text); masked != text {
		return []byte(masked), true
	}
	return data, false
}

var maskPattern = regexp.MustCompile(`\[secret:[0-9a-f]{8}\]`)

// Restore puts a file's secrets back into an edit of its masked text. It refuses a mask that stands
// for none of them, and an edit after which one would no longer be recognised.
func (m *Masker) Restore(edited, original string) (string, error) {
	if !maskPattern.MatchString(edited) {
		return edited, nil
	}
	values := map[string]string{}
	for _, text := range maskPattern.FindAllString(original, -1) {
		values[text] = text
	}
	for s := range m.find(original) {
		values[maskOf(original[s.start:s.end])] = original[s.start:s.end]
	}
	var unknown string
	restored := maskPattern.ReplaceAllStringFunc(edited, func(text string) string {
		if values[text] == "" {
			unknown = text
		}
		return values[text]
	})
	if unknown != "" {
		return "", fmt.Errorf("%s is a mask for a secret that is not in the file now; read the file again and keep its own masks, "+
			"or leave that value for a person to fill in", unknown)
	}
	if strings.Join(maskPattern.FindAllString(m.Text(restored), -1), "") != strings.Join(maskPattern.FindAllString(edited, -1), "") {
		return "", errors.New("the edit would show a secret; keep the text next to each mask as it is")
	}
	return restored, nil
}
