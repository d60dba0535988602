package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/mcp"
)

// offer serves a tool that echoes its arguments for each schema, which is listed exactly as given.
func offer(t *testing.T, schemas map[string]string) bench {
	server := sdk.NewServer(&sdk.Implementation{Name: "fixture", Version: "1"}, nil)
	var tools []*sdk.Tool
	for name, schema := range schemas {
		addTool(server, name, func(arguments json.RawMessage) string { return string(arguments) })
		tools = append(tools, &sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)})
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				return &sdk.ListToolsResult{Tools: tools}, nil
			}
			return next(ctx, method, request)
		}
	})
	return start(t, mcp.Options{URL: serve(t, handler(server, nil)).URL})
}

func (b bench) wantSchema(tool, want string) {
	b.Helper()
	var gotValue, wantValue any
	if err := json.Unmarshal([]byte(want), &wantValue); err != nil {
		b.Fatal(want, err)
	}
	got := b.tool("s_" + tool).Spec().Parameters
	if json.Unmarshal(got, &gotValue) != nil || !reflect.DeepEqual(gotValue, wantValue) {
		b.Errorf("%s:\ngot  %s\nwant %s", tool, got, want)
	}
}

// wantRepairs checks what becomes of each schema as the argument "x".
func wantRepairs(t *testing.T, cases [][2]string) {
	t.Helper()
	const top = `{"type":"object","properties":{"x":%s}}`
	schemas := map[string]string{}
	for i, c := range cases {
		schemas[fmt.Sprint(i)] = fmt.Sprintf(top, c[0])
	}
	b := offer(t, schemas)
	for i, c := range cases {
		b.wantSchema(fmt.Sprint(i), fmt.Sprintf(top, c[1]))
	}
}

func TestAnArrayGetsItemsAtAnyDepth(t *testing.T) {
	places := []string{`%s`, `{"type":"array","items":%s}`, `{"type":"array","items":{},"prefixItems":[{},%s]}`}
	for keyword := range strings.FieldsSeq("properties patternProperties $defs definitions dependentSchemas") {
		places = append(places, `{"type":"object","`+keyword+`":{"items":%s}}`)
	}
	for keyword := range strings.FieldsSeq("anyOf oneOf allOf") {
		places = append(places, `{"`+keyword+`":[{"type":"null"},%s]}`)
	}
	for keyword := range strings.FieldsSeq("additionalProperties unevaluatedProperties unevaluatedItems contains not if then else") {
		places = append(places, `{"`+keyword+`":%s}`)
	}
	var cases [][2]string
	for _, outer := range places {
		for _, inner := range places {
			place := fmt.Sprintf(outer, inner)
			cases = append(cases, [2]string{fmt.Sprintf(place, `{"type":"array"}`), fmt.Sprintf(place, `{"type":"array","items":{}}`)})
		}
	}
	wantRepairs(t, cases)
}

func TestWhatProvidersRefuseIsRepaired(t *testing.T) {
	const told = `"description":"The value must also satisfy this JSON Schema: `
	wantRepairs(t, [][2]string{
		{`{"type":["array","null"],"title":"T"}`, `{"title":"T","anyOf":[{"type":"array","items":{}},{"type":"null"}]}`},
		{`{"type":["string","null"],"enum":["a",null]}`, `{"anyOf":[{"type":"string","enum":["a"]},{"type":"null"}]}`},
		{`{"type":["object","null"],"properties":{"a":true}}`, `{"anyOf":[{"type":"object","properties":{"a":{}}},{"type":"null"}]}`},
		{`{"type":["List","array"],"items":null}`, `{"type":"array","items":{}}`},
		{`{"type":"any"}`, `{}`},
		{`"int"`, `{"type":"integer"}`},
		{`null`, `{}`},
		{`false`, `{"not":{}}`},
		{`{"enum":["a"]}`, `{"type":"string","enum":["a"]}`},
		{`{"type":"string","items":{},"properties":{}}`, `{"type":"string"}`},
		{`{"type":"array","items":[{"type":"array"}],"additionalItems":false}`, `{"type":"array","prefixItems":[{"type":"array","items":{}}],"items":{},"maxItems":1}`},
		{`{"prefixItems":[{}]}`, `{"type":"array","prefixItems":[{}],"items":{}}`},
		{`{"minimum":0,"exclusiveMinimum":true,"maximum":9,"exclusiveMaximum":false}`, `{"exclusiveMinimum":0,"maximum":9}`},
		{`{"properties":{"a":{"required":true}},"required":["b","b",7]}`, `{"type":"object","properties":{"a":{},"b":{}},"required":["b","a"]}`},
		{`{"description":null,"minLength":"1","maxItems":-1,"anyOf":[],"enum":[],"examples":"a","properties":[],"$schema":"x","$id":"#a"}`, `{}`},
		{`{"type":"integer","enum":[1,2]}`, `{"type":"integer",` + told + `{\"enum\":[1,2]}"}`},
		{`{"type":"string","enum":["","a"]}`, `{"type":"string",` + told + `{\"enum\":[\"\",\"a\"]}"}`},
		{`{"pattern":"\\p{L}"}`, `{` + told + `{\"pattern\":\"\\\\p{L}\"}"}`},
		{`{"patternProperties":{"(":{}},"additionalProperties":false}`, `{` + told + `{\"additionalProperties\":false,\"patternProperties\":{\"(\":{}}}"}`},
		{`{"$ref":"#/$defs/gone","title":"T"}`, `{"title":"T"}`},
		{`{"$ref":"other.json"}`, `{}`},
	})
}

func TestWhatProvidersTakeIsLeftAlone(t *testing.T) {
	var cases [][2]string
	for _, schema := range []string{
		`{"type":"object"}`,
		`{"type":"object","default":{"type":"array"},"examples":[{"type":"array"}],"const":{"type":"array"},"x-note":{"type":"array"}}`,
		`{"type":"object","properties":{"type":{"type":"string"},"$schema":{},"required":{},"a b":{}},"additionalProperties":false}`,
		`{"type":"string","pattern":"^[a-z]+\\d$","format":"uri","minLength":0,"default":null}`,
		`{"type":"array","items":{"$ref":"#"}}`,
		`{"not":{"required":["a"]}}`,
	} {
		cases = append(cases, [2]string{schema, schema})
	}
	wantRepairs(t, cases)
}

func TestAReferenceFollowsWhatARepairMoves(t *testing.T) {
	b := offer(t, map[string]string{"t": `{"type":"object","properties":{` +
		`"a":{"type":"array","items":[{"type":"string"}]},"b":{"$ref":"#/properties/a/items/0"},"c":{"$ref":"#/properties/a/items/0"}}}`})
	b.wantSchema("t", `{"type":"object","$defs":{"moved":{"type":"string"}},"properties":{`+
		`"a":{"type":"array","prefixItems":[{"type":"string"}],"items":{}},"b":{"$ref":"#/$defs/moved"},"c":{"$ref":"#/$defs/moved"}}}`)
}

func TestARenamedArgumentReachesTheServerUnderItsOwnName(t *testing.T) {
	b := offer(t, map[string]string{"t": `{"type":"object","properties":{"$top":{},"top":{},"ids[]":{}},"required":["$top"]}`})
	b.wantSchema("t", `{"type":"object","required":["top_2"],"properties":{"top":{},`+
		`"top_2":{"description":"The tool calls this \"$top\"."},"ids":{"description":"The tool calls this \"ids[]\"."}}}`)
	b.says("s_t", `{"top":1,"top_2":2,"ids":[3]}`, `{"$top":2,"ids[]":[3],"top":1}`)
}
