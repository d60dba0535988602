package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaOf returns ToolSpec.Parameters for the argument struct A, in field order. A field is required
// unless its json tag has omitempty. The tag jsonschema describes it, and enum:"a,b" lists its values.
// It panics if JSON cannot hold A.
func SchemaOf[A any]() json.RawMessage {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(err)
	}
	simplify(schema, reflect.TypeFor[A]())
	data, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return data
}

// simplify adds the enums, and removes what some providers refuse: null types and closed objects.
func simplify(s *jsonschema.Schema, t reflect.Type) {
	if len(s.Types) == 2 { // The first is "null".
		s.Type, s.Types = s.Types[1], nil
	}
	switch {
	case t.Kind() == reflect.Pointer:
		simplify(s, t.Elem())
	case s.Items != nil:
		simplify(s.Items, t.Elem())
	case t.Kind() == reflect.Map:
		simplify(s.AdditionalProperties, t.Elem())
	case s.Type == "object":
		if s.AdditionalProperties = nil; s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := s.Properties[cmp.Or(name, field.Name)]; property != nil {
				simplify(property, field.Type)
				for value := range strings.FieldsFuncSeq(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
					property.Enum = append(property.Enum, value)
				}
			}
		}
	}
}

// ParseArguments decodes a call's arguments. It refuses an unknown one, such as "append", which asks
// for something that would not be done.
func ParseArguments[A any](spec ToolSpec, call Invocation) (arguments A, err error) {
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	decoder.DisallowUnknownFields()
	if len(call.Arguments) > 0 && decoder.Decode(&arguments) != nil {
		err = fmt.Errorf("bad arguments; call %s again with these and no others: %s", spec.Name, spec.Parameters)
	}
	return arguments, err
}
