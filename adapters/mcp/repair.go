package mcp

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxMovedTargets bounds the copies that references add to one schema.
const maxMovedTargets = 64

// notInArgument matches what Anthropic refuses in the name of an argument.
var notInArgument = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// repairSchema returns a copy of a tool's schema without what a provider is known to refuse at any
// depth, since one such schema fails every call of an agent. A valid rule that cannot stay
// is told in a description; the server still enforces it.
// renamed holds the server's name for each argument that was given another.
func repairSchema(given object) (schema object, renamed map[string]string) {
	r := &repairer{}
	schema = r.schema(given, true)
	renamed = renameArguments(schema)
	r.repairReferences(given, schema)
	return schema, renamed
}

type repairer struct {
	// referrers are the repaired schemas that have a $ref.
	referrers []object
}

// schema repairs one schema and all below it. isValue says that it describes a value that the model
// writes, and so may be given the type that it implies. Others, such as those under "not", are conditions.
func (r *repairer) schema(given any, isValue bool) object {
	s := object{}
	switch given := given.(type) {
	case object:
		maps.Copy(s, given)
	case string: // As in {"properties": {"path": "string"}}.
		s["type"] = given
	case bool: // Gemini takes neither true nor false.
		if !given {
			s["not"] = object{}
		}
	}
	upgradeKeywords(s)
	dropMalformedKeywords(s)
	repairType(s, isValue)
	describeRefusedRules(s)
	if s["type"] == "array" && s["items"] == nil {
		s["items"] = object{}
	}
	if isValue {
		declareRequired(s)
	}
	r.children(s, isValue)
	if s["$ref"] != nil {
		r.referrers = append(r.referrers, s)
	}
	return s
}

func (r *repairer) children(s object, isValue bool) {
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		switch value := s[keyword]; keyword {
		case "items":
			s[keyword] = r.schema(value, isValue)
		case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
			if !is[bool](value) {
				s[keyword] = r.schema(value, isValue)
			}
		case "not", "if", "then", "else", "contains", "propertyNames", "contentSchema":
			s[keyword] = r.schema(value, false)
		case "prefixItems", "anyOf", "oneOf", "allOf":
			var list []any
			for _, child := range as[[]any](value) {
				list = append(list, r.schema(child, isValue && keyword != "allOf"))
			}
			s[keyword] = list
		case "properties", "patternProperties":
			s[keyword] = r.named(as[object](value), isValue)
		case "$defs", "definitions", "dependentSchemas":
			s[keyword] = r.named(as[object](value), false)
		}
	}
}

func (r *repairer) named(given object, isValue bool) object {
	repaired := object{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		repaired[name] = r.schema(given[name], isValue)
	}
	return repaired
}

// repairReferences leaves no $ref that leads nowhere. A target that the repair has moved is copied
// to $defs. A reference to anything else, such as another file, is dropped.
func (r *repairer) repairReferences(given, schema object) {
	moved := map[string]string{}
	for i := 0; i < len(r.referrers); i++ { // A copy may add more.
		s := r.referrers[i]
		ref := as[string](s["$ref"])
		target := as[object](resolve(given, ref))
		if target != nil && is[object](resolve(schema, ref)) {
			continue
		}
		if target != nil && moved[ref] == "" && len(moved) < maxMovedTargets {
			if schema["$defs"] == nil {
				schema["$defs"] = object{}
			}
			defs := as[object](schema["$defs"])
			name := unusedName(defs, "moved")
			defs[name], moved[ref] = r.schema(target, false), "#/$defs/"+name
		}
		if s["$ref"] = moved[ref]; moved[ref] == "" {
			delete(s, "$ref")
		}
	}
}

// renameArguments renames those that Anthropic refuses, such as "$filter" and "ids[]".
func renameArguments(schema object) (renamed map[string]string) {
	renamed = map[string]string{}
	properties, required := as[object](schema["properties"]), as[[]any](schema["required"])
	for _, remote := range slices.Sorted(maps.Keys(properties)) {
		if remote != "" && len(remote) <= maxNameBytes && !notInArgument.MatchString(remote) {
			continue
		}
		local := strings.Trim(notInArgument.ReplaceAllString(remote, "_"), "_")
		if local == "" {
			local = "argument"
		}
		local = unusedName(properties, local)
		property := as[object](properties[remote])
		property["description"] = strings.TrimSpace(fmt.Sprintf("%s\n\nThe tool calls this %q.", as[string](property["description"]), remote))
		properties[local], renamed[local] = property, remote
		delete(properties, remote)
		if i := slices.Index(required, any(remote)); i >= 0 {
			required[i] = local
		}
	}
	return renamed
}

// unusedName returns a name of at most maxNameBytes that is not a key of taken.
func unusedName(taken object, base string) string {
	name := base[:min(len(base), maxNameBytes)]
	for n := 2; taken[name] != nil; n++ {
		suffix := fmt.Sprint("_", n)
		name = base[:min(len(base), maxNameBytes-len(suffix))] + suffix
	}
	return name
}
