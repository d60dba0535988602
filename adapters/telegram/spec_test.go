package telegram

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/faketelegram"
	"github.com/greenroom/greenroom/adapters/adaptertest/spectest"
)

// spec is api.min.json of github.com/PaulSonOfLars/telegram-bot-api-spec, which is made from Telegram's own page.
type spec struct{ Methods, Types map[string]definition }

type definition struct {
	Returns, Subtypes []string
	Fields            []field
}

type field struct {
	Name     string
	Types    []string
	Required bool
}

func TestRequestsAndResultsFitTheSpecification(t *testing.T) {
	data, err := os.ReadFile(spectest.Path(t, "telegram/api.min.json"))
	must(t, err)
	var s spec
	must(t, json.Unmarshal(data, &s))
	if s.check([]string{"User"}, map[string]any{"id": 1.0}) == nil || s.check([]string{"Integer"}, "1") == nil {
		t.Fatal("the check accepts what is wrong")
	}
	newFake := func(t *testing.T) *faketelegram.Server {
		fake := faketelegram.New(t)
		t.Cleanup(func() {
			for _, e := range fake.Exchanges() {
				if err := s.checkExchange(e); err != nil {
					t.Errorf("%s: %v", e.Method, err)
				}
			}
		})
		return fake
	}
	conform(t, newFake)
	runScenarios(t, newFake)
}

func (s spec) checkExchange(e faketelegram.Exchange) error {
	method, ok := s.Methods[e.Method]
	if !ok {
		return fmt.Errorf("there is no method %s", e.Method)
	}
	params := map[string]any{}
	for name, text := range e.Params {
		var value any
		isText := slices.ContainsFunc(method.Fields, func(f field) bool { return f.Name == name && slices.Contains(f.Types, "String") })
		if isText || json.Unmarshal([]byte(text), &value) != nil {
			value = text
		}
		params[name] = value
	}
	if err := s.checkFields(method.Fields, params); err != nil {
		return err
	}
	var result any
	if err := json.Unmarshal(e.Result, &result); err != nil {
		return err
	}
	return s.check(method.Returns, result)
}

func (s spec) checkFields(fields []field, object map[string]any) error {
	if _, has := s.Types["EphemeralMessageParameters"]; !has { // Bot API 10.1 is from before ephemeral messages.
		for _, name := range []string{"ephemeral_message_parameters", "ephemeral_message_id", "is_ephemeral", "reply_parameters"} {
			delete(object, name)
		}
	}
	for _, f := range fields {
		if value, given := object[f.Name]; given || f.Required {
			if err := s.check(f.Types, value); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	}
	for name := range object {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.Name == name }) {
			return fmt.Errorf("there is no field %s", name)
		}
	}
	return nil
}

// check returns nil if a value has one of the types.
func (s spec) check(types []string, value any) error {
	err := fmt.Errorf("%v is no %v", value, types)
	for _, name := range types {
		fits := false
		switch v := value.(type) {
		case string:
			fits = name == "String"
		case bool:
			fits = name == "Boolean"
		case float64:
			fits = name == "Integer" || name == "Float"
		case []any:
			item, isArray := strings.CutPrefix(name, "Array of ")
			fits = isArray && !slices.ContainsFunc(v, func(element any) bool {
				err = s.check([]string{item}, element)
				return err != nil
			})
		case map[string]any:
			if d, known := s.Types[name]; len(d.Subtypes) > 0 {
				err = s.check(d.Subtypes, v)
			} else if known {
				err = s.checkFields(d.Fields, v)
			}
			fits = err == nil
		}
		if fits {
			return nil
		}
	}
	return err
}
