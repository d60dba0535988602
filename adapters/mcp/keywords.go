package mcp

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// The functions here repair the keywords of one schema. They change s, but nothing that s points to.

// typeNames maps what servers write as a type, in lower case, to JSON Schema's name.
var typeNames = map[string]string{
	"string": "string", "str": "string", "integer": "integer", "int": "integer",
	"number": "number", "float": "number", "double": "number", "boolean": "boolean", "bool": "boolean",
	"array": "array", "list": "array", "object": "object", "dict": "object", "null": "null",
}

// keywordsOfType are those that mean nothing for any other type, where Gemini refuses them.
var keywordsOfType = map[string][]string{
	"object": {"properties", "required", "additionalProperties", "patternProperties"},
	"array":  {"items", "prefixItems"},
}

// unportablePattern matches syntax that Go takes and Python, with which OpenAI checks a pattern, does not.
var unportablePattern = regexp.MustCompile(`\\[pPzQ]|\\x\{|\(\?<`)

// upgradeKeywords rewrites the forms of drafts before 2020-12, which Anthropic refuses.
func upgradeKeywords(s object) {
	// References are resolved from the top, and $schema would be paid for on every model call.
	for _, keyword := range []string{"$schema", "$id", "$anchor"} {
		delete(s, keyword)
	}
	if tuple, ok := s["items"].([]any); ok {
		s["prefixItems"], s["items"] = tuple, s["additionalItems"]
	}
	delete(s, "additionalItems")
	if s["items"] == false {
		s["items"], s["maxItems"] = nil, float64(len(as[[]any](s["prefixItems"])))
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if s[exclusive] == true {
			s[exclusive], s[bound] = s[bound], nil
		}
	}

	var required []any
	seen := map[string]bool{}
	require := func(name any) {
		if text, ok := name.(string); ok && !seen[text] {
			required, seen[text] = append(required, name), true
		}
	}
	for _, name := range as[[]any](s["required"]) {
		require(name)
	}
	properties := as[object](s["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if as[object](properties[name])["required"] == true {
			require(name)
		}
	}
	s["required"] = required
}

func dropMalformedKeywords(s object) {
	maps.DeleteFunc(s, func(keyword string, value any) bool {
		number, isNumber := value.(float64)
		switch keyword {
		case "default", "const":
			return false
		case "title", "description", "format", "pattern", "$ref", "$comment", "contentEncoding", "contentMediaType":
			return !is[string](value)
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			return !isNumber
		case "multipleOf":
			return number <= 0
		case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
			return !isNumber || number < 0 || number != math.Trunc(number)
		case "uniqueItems", "deprecated", "readOnly", "writeOnly":
			return !is[bool](value)
		case "required", "enum", "examples", "prefixItems", "anyOf", "oneOf", "allOf":
			return len(as[[]any](value)) == 0
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependentRequired":
			return !is[object](value)
		default:
			return value == nil
		}
	})
}

// repairType leaves one known type or none. Gemini takes no list of types, so a list becomes an anyOf.
func repairType(s object, isValue bool) {
	var types []string
	for _, given := range append([]any{s["type"]}, as[[]any](s["type"])...) {
		if name, ok := given.(string); ok {
			if known := typeNames[strings.ToLower(name)]; !slices.Contains(types, known) {
				types = append(types, known)
			}
		}
	}
	if len(types) == 0 && isValue {
		types = append(types, impliedType(s))
	}
	delete(s, "type")
	switch {
	case len(types) == 0 || slices.Contains(types, ""): // Such as "any".
	case len(types) == 1:
		s["type"] = types[0]
		for kind, keywords := range keywordsOfType {
			if kind != types[0] {
				takeKeywords(s, keywords...)
			}
		}
	case s["anyOf"] == nil: // Otherwise its choices say enough.
		splitByType(s, types)
	}
}

// impliedType is for Gemini, which takes these keywords only beside their type. It may be empty.
func impliedType(s object) string {
	switch {
	case s["properties"] != nil || s["required"] != nil:
		return "object"
	case s["items"] != nil || s["prefixItems"] != nil:
		return "array"
	case s["enum"] != nil && isStringEnum(s["enum"]):
		return "string"
	default:
		return ""
	}
}

func splitByType(s object, types []string) {
	values := slices.DeleteFunc(slices.Clone(as[[]any](s["enum"])), func(value any) bool { return value == nil })
	delete(s, "enum")
	var choices []any
	for _, kind := range types {
		choice := takeKeywords(s, keywordsOfType[kind]...)
		choice["type"] = kind
		if kind != "null" {
			choice["enum"] = values
		}
		choices = append(choices, choice)
	}
	s["anyOf"] = choices
}

// describeRefusedRules moves to the description the valid rules that some provider refuses.
func describeRefusedRules(s object) {
	var refused []string
	if s["enum"] != nil && (cmp.Or(as[string](s["type"]), "string") != "string" || !isStringEnum(s["enum"])) {
		refused = append(refused, "enum")
	}
	if isRefusedPattern(as[string](s["pattern"])) {
		refused = append(refused, "pattern")
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(as[object](s["patternProperties"]))), isRefusedPattern) {
		refused = append(refused, "patternProperties", "additionalProperties")
	}
	refused = append(refused, "dependencies") // It has no single successor in 2020-12.
	if rules := takeKeywords(s, refused...); len(rules) > 0 {
		s["description"] = withRules(s["description"], "The value", rules)
	}
}

// isStringEnum reports whether Gemini takes an enum: only of strings, and none of them empty.
func isStringEnum(enum any) bool {
	return !slices.ContainsFunc(as[[]any](enum), func(value any) bool { return as[string](value) == "" })
}

func isRefusedPattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err != nil || unportablePattern.MatchString(pattern)
}

// declareRequired gives each required name a property, as Gemini demands.
func declareRequired(s object) {
	if s["required"] == nil {
		return
	}
	properties := object{}
	for _, name := range as[[]any](s["required"]) {
		properties[as[string](name)] = object{}
	}
	maps.Copy(properties, as[object](s["properties"]))
	s["properties"] = properties
}

// takeKeywords removes keywords from s, and returns those that it had.
func takeKeywords(s object, keywords ...string) object {
	taken := object{}
	for _, keyword := range keywords {
		if value, ok := s[keyword]; ok {
			taken[keyword] = value
			delete(s, keyword)
		}
	}
	return taken
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}
