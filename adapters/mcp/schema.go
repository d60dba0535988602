package mcp

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxBranchDepth is how far below a schema's top its branches are searched for arguments.
const maxBranchDepth = 16

var (
	// refusedAtTop are the keywords that OpenAI takes only further down. Anthropic refuses the first three.
	refusedAtTop = []string{"allOf", "anyOf", "oneOf", "not", "enum", "const"}
	refIntoRules = regexp.MustCompile(`("\$ref":"#/)(allOf|anyOf|oneOf|not)\b`)
	pointerStep  = strings.NewReplacer("~1", "/", "~0", "~")
)

// object is a JSON object as the SDK decodes it. A schema may hold any keyword, so no struct fits.
type object = map[string]any

// flattenTop returns a tool's schema as a plain object with properties, since providers refuse a
// whole request over one that is not. Rules that cannot stay at the top are told to the model in
// the schema's description; the server still enforces them.
func flattenTop(input any) (object, error) {
	given := as[object](input)
	schema, rules := object{"properties": object{}}, object{}
	for keyword, value := range given {
		switch {
		case keyword == "properties" && as[object](value) == nil:
		case slices.Contains(refusedAtTop, keyword):
			rules[keyword] = value
		default:
			schema[keyword] = value
		}
	}
	schema["type"] = "object"
	if len(rules) == 0 {
		return schema, nil
	}

	b := branches{root: given, followed: map[string]bool{}, forms: map[string]map[string]any{}}
	if required := b.search(given, maxBranchDepth); len(required) > 0 {
		var names []any
		for _, name := range slices.Sorted(maps.Keys(required)) {
			names = append(names, name)
		}
		schema["required"] = names
	}
	schema["properties"] = b.properties()
	schema["description"] = withRules(given["description"], "The arguments", rules)
	if !refIntoRules.MatchString(encode(schema)) {
		return schema, nil
	}

	// A reference into the rules needs them kept somewhere.
	defs := object{}
	maps.Copy(defs, as[object](given["$defs"]))
	defs["greenroomRules"], schema["$defs"] = rules, defs
	var moved object
	err := json.Unmarshal([]byte(refIntoRules.ReplaceAllString(encode(schema), `${1}$$defs/greenroomRules/${2}`)), &moved)
	return moved, err
}

// withRules adds to a description the rules that a provider would refuse as keywords.
func withRules(description any, subject string, rules object) string {
	return strings.TrimSpace(as[string](description) + "\n\n" + subject + " must also satisfy this JSON Schema: " + encode(rules))
}

// branches gathers the arguments that a schema names in its allOf, anyOf and oneOf.
type branches struct {
	root object
	// followed holds references, each of which is searched once, so that cycles end.
	followed map[string]bool
	// forms holds each argument's distinct schemas, by their JSON.
	forms map[string]map[string]any
}

// search notes a schema's arguments, and returns those that it surely requires.
func (b branches) search(schema object, depth int) map[string]bool {
	required := map[string]bool{}
	if depth < 0 {
		return required
	}
	for name, form := range as[object](schema["properties"]) {
		if form == false { // The branch forbids it.
			continue
		}
		if b.forms[name] == nil {
			b.forms[name] = map[string]any{}
		}
		b.forms[name][encode(form)] = form
	}
	for _, name := range as[[]any](schema["required"]) {
		required[as[string](name)] = true
	}
	if ref := as[string](schema["$ref"]); ref != "" && !b.followed[ref] {
		b.followed[ref] = true
		maps.Copy(required, b.search(as[object](resolve(b.root, ref)), depth-1))
	}
	for _, branch := range as[[]any](schema["allOf"]) {
		maps.Copy(required, b.search(as[object](branch), depth-1))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		choices, votes := as[[]any](schema[keyword]), map[string]int{}
		for _, branch := range choices {
			for name := range b.search(as[object](branch), depth-1) {
				if votes[name]++; votes[name] == len(choices) {
					required[name] = true
				}
			}
		}
	}
	return required
}

// properties lets an argument take the form of any branch, unless the top declares it.
func (b branches) properties() object {
	properties := object{}
	for name, forms := range b.forms {
		var choices []any
		for _, key := range slices.Sorted(maps.Keys(forms)) {
			choices = append(choices, forms[key])
		}
		properties[name] = choices[0]
		if len(choices) > 1 {
			properties[name] = object{"anyOf": choices}
		}
	}
	maps.Copy(properties, as[object](b.root["properties"]))
	return properties
}

// resolve returns the part of the schema that a JSON pointer names, or nil.
func resolve(root object, ref string) any {
	if ref == "#" {
		return root
	}
	address, err := url.Parse(ref)
	if err != nil || !strings.HasPrefix(ref, "#/") {
		return nil
	}
	var at any = root
	for step := range strings.SplitSeq(address.Fragment[1:], "/") {
		list := as[[]any](at)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
		} else {
			at = as[object](at)[pointerStep.Replace(step)]
		}
	}
	return at
}

// as returns value if it is a T, or else the zero T.
func as[T any](value any) T {
	t, _ := value.(T)
	return t
}

// encode returns a value that was read as JSON as JSON again, with <, > and & left readable.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
