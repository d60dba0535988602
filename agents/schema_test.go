package agents_test

import (
	"testing"

	"github.com/greenroom/greenroom/agents"
)

func TestSchemaOfIsInFieldOrderWithNoNullTypes(t *testing.T) {
	type item struct {
		Size *string `json:"size,omitempty" enum:"s,m"`
	}
	type arguments struct {
		Zone   string           `json:"zone" jsonschema:"Where."`
		Items  []*item          `json:"items,omitempty"`
		Counts map[string][]int `json:"counts,omitempty"`
		Hidden string           `json:"-"`
	}
	const want = `{"type":"object","properties":{"zone":{"type":"string","description":"Where."},` +
		`"items":{"type":"array","items":{"type":"object","properties":{"size":{"type":"string","enum":["s","m"]}}}},` +
		`"counts":{"type":"object","additionalProperties":{"type":"array","items":{"type":"integer"}}}},"required":["zone"]}`
	if got := string(agents.SchemaOf[arguments]()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
