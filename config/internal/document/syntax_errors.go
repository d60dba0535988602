package document

import (
	"regexp"
	"sort"
	"strings"
)

const valueIsComment = `"#" starts a comment, so the value is lost: put it in quotes, and give a channel by its id`

// commonMistakes are the usual reasons for a YAML syntax error. Each pattern matches the line that has the mistake.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *\t`), "a tab indents this line: YAML needs spaces"},
	{regexp.MustCompile(`(^|^[^#]*[:-]) *\x{a0}`), "this line has a no-break space: type a plain one"},
	{regexp.MustCompile("^ *```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^[^#]*[{\[][^#]*[:,]\s+#\S`), valueIsComment},
	{regexp.MustCompile(`^[^#]*(\[|[{\[][^#]*[:,]\s)\s*[^\s"',]*\$\{`), `inside { } or [ ], a value with ${NAME} needs quotes`},
	{regexp.MustCompile(`^[^#]*(:\s|-\s|[\[,])\s*(\*([\s,\]}]|$)|@)`), `a value that starts with "*" or "@" needs quotes`},
	{regexp.MustCompile(`^[\s-]*\w+:[^\s/]`), `put a space after the ":"`},
}

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explainYAML locates a syntax error and, where it can, names the mistake behind it.
func explainYAML(err error, text string) error {
	// The library gives the line where the enclosing value began, or none. The line that
	// matters is the first with which the file fails in this way.
	lines := strings.SplitAfter(text, "\n")
	last := sort.Search(len(lines)-1, func(i int) bool {
		_, early := documents(strings.Join(lines[:i+1], ""))
		return early != nil && early.Error() == err.Error()
	})
	// A mistake may only show on the next line that is not blank.
	earlier := last - 1
	for earlier > 0 && strings.TrimSpace(lines[earlier]) == "" {
		earlier--
	}
	for _, i := range []int{last, max(earlier, 0)} {
		for _, mistake := range commonMistakes {
			if mistake.pattern.MatchString(lines[i]) {
				return &lineError{i + 1, mistake.advice}
			}
		}
	}
	cause := yamlErrorPrefix.ReplaceAllString(err.Error(), "")
	if strings.HasPrefix(cause, "unknown anchor") {
		// Its name is not repeated: it may be a password that starts with a star.
		cause = `this alias has no anchor above it; a value that starts with "*" needs quotes`
	}
	return &lineError{last + 1, "not valid YAML: " + cause}
}

var commentForValue = regexp.MustCompile(`^[^#]*[:-]\s+#[^\s#]`)

// commentedValues returns the lines on which a value would begin with "#", as in "sceneId: #general".
func commentedValues(text string) map[int]bool {
	found := map[int]bool{}
	for i, line := range strings.Split(text, "\n") {
		if strings.Contains(line, "#") && commentForValue.MatchString(line) {
			found[i+1] = true
		}
	}
	return found
}
