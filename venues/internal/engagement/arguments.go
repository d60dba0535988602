package engagement

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// ArgumentsOf returns a call's arguments. Some models write nothing for an empty object.
func ArgumentsOf(c event.ToolCall) string {
	if args := strings.TrimSpace(c.Arguments); args != "" && args != "null" {
		return args
	}
	return "{}"
}

func parseArguments[A any](c toolCall) (args A, err error) {
	err = json.Unmarshal([]byte(ArgumentsOf(c.ToolCall)), &args)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return args, fmt.Errorf("the argument %q cannot be a JSON %s; see the tool's schema and call again", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return args, errors.New("the arguments are not a valid JSON object; call again with one")
	}
	return args, nil
}

var errRepeatedKey = errors.New("an argument is given twice; call again with each once")

// parseDeclared checks that a declared tool's arguments mean the same to the guard, the approver and
// the tool, and returns their path. Go's decoder ignores a key's letter case, so this does too,
// except between keys that the tool's schema tells apart.
func parseDeclared(c toolCall, spec agents.ToolSpec) (file string, err error) {
	args, err := parseArguments[map[string]json.RawMessage](c)
	if err != nil {
		return "", err
	}
	tokens := json.NewDecoder(strings.NewReader(ArgumentsOf(c.ToolCall)))
	if tokens.UseNumber(); repeatsKey(tokens) {
		return "", errRepeatedKey
	}
	keys := map[string]string{} // by folded key
	for key := range args {
		if other, seen := keys[fold(key)]; seen && (!declares(spec, key, other) || fold(key) == fold(spec.PathArgument)) {
			return "", errRepeatedKey
		}
		keys[fold(key)] = key
	}
	if key, given := keys[fold(spec.PathArgument)]; given && key != "" {
		_ = json.Unmarshal(args[key], &file) // The tool refuses a path that is not a string.
	}
	return file, nil
}

// gives reports whether a call has a value for an argument, in any letter case.
func gives(c toolCall, argument string) bool {
	args, _ := parseArguments[map[string]json.RawMessage](c)
	for key, value := range args {
		if fold(key) == fold(argument) && string(value) != `""` && string(value) != "null" {
			return true
		}
	}
	return false
}

func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

func declares(spec agents.ToolSpec, a, b string) bool {
	var schema struct{ Properties map[string]json.RawMessage }
	return json.Unmarshal(spec.Parameters, &schema) == nil && schema.Properties[a] != nil && schema.Properties[b] != nil
}

// repeatsKey reads one valid JSON value, and reports whether any object in it has a key twice.
func repeatsKey(tokens *json.Decoder) bool {
	open, _ := tokens.Token()
	if _, nested := open.(json.Delim); !nested {
		return false
	}
	seen := map[json.Token]bool{}
	for tokens.More() {
		if open == json.Delim('{') {
			key, _ := tokens.Token()
			if seen[key] {
				return true
			}
			seen[key] = true
		}
		if repeatsKey(tokens) {
			return true
		}
	}
	_, _ = tokens.Token() // The closing bracket.
	return false
}
