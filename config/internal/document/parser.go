package document

import (
	"errors"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parser is a koanf.Parser that checks a file against the target struct. Its result has
// only that struct's keys, in the struct's spelling, and values of the right type.
type parser struct {
	Options
	root      *Position
	schema    reflect.Type
	commented map[int]bool // by line
	expanded  int          // the bytes that variables have added
}

func (*parser) Marshal(map[string]any) ([]byte, error) { return nil, errors.ErrUnsupported }

func (p *parser) Unmarshal(data []byte) (map[string]any, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	top, err := p.Syntax(text)
	if top == nil || err != nil {
		return nil, err
	}
	p.commented = commentedValues(text)
	settings, _ := p.value(p.root, top, p.schema, false).(map[string]any)
	return settings, nil
}

// value returns nil for a value that is absent or invalid.
func (p *parser) value(at *Position, n *yaml.Node, t reflect.Type, verbatim bool) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	n = target(n)
	if isNull(n) {
		at.blank = true
		if t.Kind() != reflect.Struct && t.Kind() != reflect.Map && p.commented[n.Line] {
			at.reject(valueIsComment)
		}
		return nil
	}
	at.given = true
	switch {
	case p.Shorthand && t.Kind() == reflect.Slice && n.Kind != yaml.SequenceNode:
		n = &yaml.Node{Kind: yaml.SequenceNode, Line: n.Line, Content: []*yaml.Node{n}}
	case p.Shorthand && t.Kind() == reflect.Struct && n.Kind == yaml.ScalarNode && t.Field(0).Type.Kind() == reflect.String:
		key := &yaml.Node{Kind: yaml.ScalarNode, Line: n.Line, Value: t.Field(0).Tag.Get(p.Tag)}
		n = &yaml.Node{Kind: yaml.MappingNode, Line: n.Line, Content: []*yaml.Node{key, n}}
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		if n.Kind != yaml.MappingNode {
			at.rejectShape(`keys with values, as in "key: value"`)
			return nil
		}
		if t.Kind() == reflect.Map {
			return p.named(at, n, t.Elem(), verbatim)
		}
		return p.fields(at, n, t)
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			at.rejectShape(`a list, as in ["a", "b"]`)
			return nil
		}
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = p.required(at.Index(i).typed(item.Line), item, t.Elem(), verbatim)
		}
		return items
	default:
		return p.scalar(at, n, t, verbatim)
	}
}

// required reads an item of a list or a named entry, which has no default to fall back on.
func (p *parser) required(at *Position, n *yaml.Node, t reflect.Type, verbatim bool) any {
	v := p.value(at, n, t, verbatim)
	if at.blank {
		at.reject("has no value")
	}
	return v
}

// named reads a mapping whose keys are the user's own names.
func (p *parser) named(at *Position, n *yaml.Node, t reflect.Type, verbatim bool) map[string]any {
	values := map[string]any{}
	for _, e := range entries(at, n, func(key string) string { return key }) {
		if here := at.Key(e.key); !p.skips(here) {
			values[e.key] = p.required(here.typed(e.line), e.value, t, verbatim)
		}
	}
	return values
}

// fields reads a mapping whose keys are a struct's, in any letter case.
func (p *parser) fields(at *Position, n *yaml.Node, t reflect.Type) map[string]any {
	var keys []string
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get(p.Tag); key != "" && key != "-" && !field.Anonymous {
			keys = append(keys, key)
			fields[strings.ToLower(key)] = field
		}
	}
	values := map[string]any{}
	for _, e := range entries(at, n, strings.ToLower) {
		field, known := fields[strings.ToLower(e.key)]
		if !known {
			p.unknown(at, e, keys)
			continue
		}
		key := field.Tag.Get(p.Tag)
		if here := at.Key(key); !p.skips(here) {
			here.form = field.Tag.Get("form")
			values[key] = p.value(here.typed(e.line), e.value, field.Type, field.Tag.Get("text") == "verbatim")
		}
	}
	return values
}

func (p *parser) skips(at *Position) bool { return p.Skip != nil && p.Skip(at.path()) }

func (p *parser) unknown(in *Position, e entry, keys []string) {
	if in == p.root && (strings.HasPrefix(e.key, "x-") || e.key == "$schema") {
		return // These hold anchors, and a hint for editors.
	}
	report := in.onLine(e.line).Errorf
	if p.Tolerate != nil && p.Tolerate(in.path()) {
		report = in.onLine(e.line).Warnf
	}
	if nearest, isClose := Nearest(e.key, keys); isClose {
		report("unknown key %q; did you mean %q?", e.key, nearest)
	} else {
		report("unknown key %q; the nearest is %q, of %s", e.key, nearest, strings.Join(keys, ", "))
	}
}
