package turn

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// callMarkups are the ways in which models write a tool call as text, when their server does not
// parse it. Each runs to the end of the text if it is not closed.
var callMarkups = []string{
	`<(?:\w+:)?(?:tool_calls|function_calls)>\s*[<\[{].*?(?:</(?:\w+:)?(?:tool_calls|function_calls)>|$)`,
	`<(?:\w+:)?(?:tool_call|function_call|tool_use)>\s*(?:[<\[{` + "`" + `]|[\w.-]+\s*(?:<|\(|\{|$)|$).*?(?:</(?:\w+:)?(?:tool_call|function_call|tool_use)>|$)`,
	`<function=[\w.-]+>.*?(?:</function>|$)`,
	`<(?:\w+:)?invoke name="[\w.-]+">.*?(?:</(?:\w+:)?invoke>|$)`,
	`\[TOOL_CALLS\]\s*(?:[\[{]|[\w.-]+\s*(?:\[ARGS\]|\{)).*$`,
	`<\|python_tag\|>.*?(?:<\|eo[mt]_id\|>|$)`,
	`<\|tool_calls_section_begin\|>.*?(?:<\|tool_calls_section_end\|>|$)`,
	`<\|tool_call>.*?(?:<tool_call\|>|$)`,
	`<｜tool▁calls▁begin｜>.*?(?:<｜tool▁calls▁end｜>|$)`,
	`<｜DSML｜\w+_calls>.*?(?:</｜DSML｜\w+_calls>|$)`,
	`(?:<\|start\|>assistant)?<\|channel\|>\w+ to=.*?(?:<\|call\|>|$)`,
}

var (
	callMarkup = regexp.MustCompile(`(?s)` + code + `|</(?:tool_calls?|function_calls?)>|` + strings.Join(callMarkups, "|"))
	// callName finds the tool's name in the markups that keep it apart from the arguments.
	callName = regexp.MustCompile(`(?:<function=|invoke name="|functions\.|\[TOOL_CALLS\]|<tool_call>\s*|<｜tool▁sep｜>|<｜tool▁call▁begin｜>|\bcall:)([A-Za-z_][\w-]*)`)
	argument = regexp.MustCompile(`(?s)<parameter=([\w-]+)>(.*?)</parameter>|parameter name="([\w-]+)"[^>]*>(.*?)</[^<>]*parameter>|` +
		`<arg_key>([\w-]+)</arg_key>\s*<arg_value>(.*?)</arg_value>`)
	argumentsOrName = regexp.MustCompile(callName.String() + `|\{|` + argument.String())
)

// cutToolCalls takes the tool calls that a model wrote as text out of it. They pass the same guard
// as any others. One that cannot be read becomes an invalid call, whose result tells the model so.
func cutToolCalls(text string, tools []agents.ToolSpec) (rest string, calls []agents.ToolCall) {
	if strings.HasPrefix(text, "{") { // Llama writes a bare object.
		calls = jsonCalls(text)
		if len(calls) == 1 && json.Valid([]byte(text)) && calls[0].Arguments != "{}" && specOf(tools, calls[0].Name) != nil {
			return "", calls
		}
	}
	if !strings.ContainsAny(text, "<[") {
		return text, nil
	}
	calls = nil
	rest, markups := removeMarkup(callMarkup, text)
	for _, markup := range markups {
		if !strings.HasPrefix(markup, "</") {
			calls = append(calls, readCalls(markup, tools)...)
		}
	}
	return rest, calls
}

func readCalls(markup string, tools []agents.ToolSpec) []agents.ToolCall {
	first := callName.FindStringSubmatchIndex(markup)
	if brace := strings.IndexByte(markup, '{'); first == nil || brace >= 0 && brace < first[0] {
		if calls := jsonCalls(markup); len(calls) > 0 {
			return calls
		}
		return []agents.ToolCall{{Name: brokenCallName(markup), Arguments: markup}}
	}
	var calls []agents.ToolCall
	for at := first; at != nil; {
		name, body := markup[at[2]:at[3]], markup[at[3]:]
		markup = body[argumentsLength(body):]
		if at = callName.FindStringSubmatchIndex(markup); at != nil {
			body = body[:len(body)-len(markup)+at[0]]
		}
		if name != "function" { // DeepSeek names the kind of call first.
			calls = append(calls, agents.ToolCall{Name: name, Arguments: readArguments(body, specOf(tools, name))})
		}
	}
	return calls
}

// argumentsLength returns where the arguments that follow a call's name end, as far as they can be read.
// What looks like a name inside them is none.
func argumentsLength(body string) (n int) {
	for {
		at := argumentsOrName.FindStringSubmatchIndex(body[n:])
		switch {
		case at == nil || at[2] >= 0:
			return n
		case body[n+at[0]] != '{':
			n += at[1]
		default:
			if object, rest := firstObject(body[n+at[0]:]); object != nil {
				return len(body) - len(rest)
			}
			return n
		}
	}
}

var nameInJSON = regexp.MustCompile(`"name"\s*:\s*"([\w-]+)"`)

func brokenCallName(markup string) string {
	if match := nameInJSON.FindStringSubmatch(markup); match != nil {
		return match[1]
	}
	return ""
}

// jsonCalls reads the objects of the form {"name": …, "arguments": …} in markup, up to the first that is not one.
func jsonCalls(markup string) (calls []agents.ToolCall) {
	for {
		var written struct {
			Name                         string
			Arguments, Parameters, Input json.RawMessage
		}
		object, rest := firstObject(markup)
		if json.Unmarshal(object, &written) != nil || written.Name == "" {
			return calls
		}
		arguments := cmp.Or(string(written.Arguments), string(written.Parameters), string(written.Input), "{}")
		_ = json.Unmarshal([]byte(arguments), &arguments) // Some write the object inside a string.
		calls, markup = append(calls, agents.ToolCall{Name: written.Name, Arguments: arguments}), rest
	}
}

// firstObject returns the JSON object at the first brace, or nil if there is none.
func firstObject(text string) (object json.RawMessage, rest string) {
	start := strings.IndexByte(text, '{')
	if start < 0 || json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) != nil {
		return nil, ""
	}
	return object, text[start+len(object):]
}

// readArguments reads a JSON object, or a tag for each argument. What it cannot read it returns as it is.
func readArguments(body string, spec *agents.ToolSpec) string {
	tags := argument.FindAllStringSubmatch(body, -1)
	if len(tags) == 0 {
		if object, _ := firstObject(body); object != nil {
			return string(object)
		}
		if !strings.ContainsAny(body, "{(=") {
			return "{}"
		}
		return body
	}
	var schema struct {
		Properties map[string]struct{ Type json.RawMessage }
	}
	if spec != nil {
		_ = json.Unmarshal(spec.Parameters, &schema) // An argument of no known type is JSON if it can be.
	}
	arguments := map[string]json.RawMessage{}
	for _, tag := range tags {
		key, value := tag[1]+tag[3]+tag[5], strings.TrimSuffix(strings.TrimPrefix(tag[2]+tag[4]+tag[6], "\n"), "\n")
		if arguments[key] = []byte(value); string(schema.Properties[key].Type) == `"string"` || !json.Valid(arguments[key]) {
			arguments[key], _ = json.Marshal(value) // A string always encodes.
		}
	}
	data, _ := json.Marshal(arguments) // Every value is valid JSON.
	return string(data)
}

func specOf(tools []agents.ToolSpec, name string) *agents.ToolSpec {
	if i := slices.IndexFunc(tools, func(t agents.ToolSpec) bool { return t.Name == name }); i >= 0 {
		return &tools[i]
	}
	return nil
}
