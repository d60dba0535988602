// Package wordingtest finds, for tests, what no post to a room may hold.
package wordingtest

import (
	"regexp"
	"strings"
)

var jargon = regexp.MustCompile(strings.Join([]string{
	`\b[a-z]+[A-Z]\w*|\bai\.\w+|\.(json|yaml)\b`,                     // a setting
	`\b[a-z]+_[a-z_]+\b|\b(rule|guard)\b`,                            // a rule
	`HTTP|answered [45]\d\d|exit(ed| code)? \d`,                      // a status
	`greenroom [a-z]+|\s--[a-z]+`,                                    // a shell command
	`(?i:side effect|engagement|venue|\bmail\b|configuration)`,       // the manual's terms
	`\b(Blocked|Exhausted|Stalled|Approval-required|No-op|L[1-5])\b`, // the protocol's
}, "|"))

// Jargon returns each setting, rule, status, shell command and term of the manual that a text names.
// The names of tools are none of those.
func Jargon(text string, tools ...string) []string {
	for _, tool := range tools {
		text = strings.ReplaceAll(text, tool, "")
	}
	return jargon.FindAllString(text, -1)
}
