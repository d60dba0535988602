package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/mcp"
	"github.com/greenroom/greenroom/agents"
)

// onEachTransport covers both generations of the protocol on every transport.
func onEachTransport(t *testing.T, test func(bench)) {
	for _, role := range []string{"server", "old"} {
		t.Run("stdio "+role, func(t *testing.T) { test(start(t, mcp.Options{Argv: argv(role)})) })
	}
	for name, o := range httpModes {
		t.Run(name, func(t *testing.T) { test(start(t, mcp.Options{URL: serve(t, handler(newServer(), o)).URL})) })
	}
	t.Run("sse", func(t *testing.T) { test(start(t, mcp.Options{URL: serve(t, sseHandler(newServer())).URL + "/sse"})) })
}

func TestSpecsAndArguments(t *testing.T) {
	onEachTransport(t, func(b bench) {
		if len(b.Tools()) < 3 {
			b.Fatalf("ready with %d tools", len(b.Tools()))
		}
		echo := b.tool("s_echo").Spec()
		if !echo.SideEffect || echo.SkipApproval || string(echo.Parameters) != `{"properties":{},"type":"object"}` || b.tool("s_answer").Spec().SideEffect {
			b.Errorf("got %+v, %+v", echo, b.tool("s_answer").Spec())
		}
		b.says("s_echo", `{"id":1234567890123456789}`, `{"id":1234567890123456789}`)
		b.says("s_echo", ``, `{}`)
		b.fails("s_echo", `[]`, "not a JSON object")
		b.fails("s_answer", `{"isError":true,"content":[{"type":"text","text":"no such page"}]}`, "the tool failed: no such page")
		b.fails("s_answer", `{"content":1}`, "answered with an error")
		b.says("s_echo", `{}`, `{}`)
	})
}

func TestNewToolsGetValidUniqueNames(t *testing.T) {
	long := strings.Repeat("x", 70)
	remotes := []string{"a.b", "a_b", "a/b", "c.d", long + "1", long + "2"}
	arguments, _ := json.Marshal(map[string][]string{"names": remotes})
	valid := regexp.MustCompile(`^s_[A-Za-z0-9_-]{1,62}$`)
	onEachTransport(t, func(b bench) {
		old := map[string]bool{}
		for _, tool := range b.Tools() {
			old[tool.Spec().Name] = true
		}
		b.says("s_grow", string(arguments), "grown")
		b.eventually("the new tools", func() bool { return len(b.Tools()) == len(old)+len(remotes) })
		reached := map[string]string{}
		for _, tool := range b.Tools() {
			if name := tool.Spec().Name; !valid.MatchString(name) {
				b.Errorf("%q is not valid", name)
			} else if !old[name] {
				reached[b.says(name, `{}`, "").Text] = name
			}
		}
		if len(reached) != len(remotes) || reached["a_b"] != "s_a_b" || reached["c.d"] != "s_c_d" {
			b.Errorf("got %v", reached)
		}
	})
}

func TestContentBecomesTextAndAttachments(t *testing.T) {
	b := start(t, mcp.Options{Argv: argv("server")})
	got := b.says("s_answer", `{"content":[
		{"type":"text","text":"see file:///not/attached"},
		{"type":"image","mimeType":"image/jpeg","data":"aGk="},
		{"type":"audio","mimeType":"audio/wav","data":"aGk="},
		{"type":"resource","resource":{"uri":"db://x/note","text":"a note"}},
		{"type":"resource","resource":{"uri":"db://x/a/report","mimeType":"application/pdf","blob":"aGk="}},
		{"type":"resource_link","name":"Chart","uri":"https://example.invalid/c.png","mimeType":"image/png"},
		{"type":"resource_link","name":"x","uri":"file:///work/my%20file.txt"},
		{"type":"resource_link","name":"far","uri":"file://elsewhere/f"},
		{"type":"resource_link","name":"row","uri":"db://x/1","description":"A row"}]}`, "")
	hi := []byte("hi")
	want := agents.Result{
		Text: "see file:///not/attached\n<db://x/note>\na note\nChart <https://example.invalid/c.png>\nfar <file://elsewhere/f>\nrow <db://x/1> A row",
		Attachments: []agents.Attachment{
			{Name: "image-1.jpg", MediaType: "image/jpeg", Data: hi},
			{Name: "audio-2.wav", MediaType: "audio/wav", Data: hi},
			{Name: "report.pdf", MediaType: "application/pdf", Data: hi},
			{Name: "Chart", MediaType: "image/png", URL: "https://example.invalid/c.png"},
			{Name: "my file.txt", Path: filepath.FromSlash("/work/my file.txt")},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	b.says("s_answer", `{"content":[],"structuredContent":{"n":1}}`, `{"n":1}`)
	b.says("s_answer", `{"content":[]}`, "said nothing")
}

func TestTheLimitOfAnAttachment(t *testing.T) {
	t.Parallel()
	var size atomic.Int64
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "paint", InputSchema: anyObject}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{MIMEType: "image/png", Data: make([]byte, size.Load())}}}, nil
	})
	b := start(t, mcp.Options{URL: serve(t, handler(server, nil)).URL, Timeout: 5 * time.Minute})
	size.Store(agents.MaxAttachmentBytes)
	if got := b.says("s_paint", `{}`, "").Attachments; len(got) != 1 || len(got[0].Data) != agents.MaxAttachmentBytes {
		t.Errorf("at the limit: got %d attachments", len(got))
	}
	size.Add(1)
	if got := b.says("s_paint", `{}`, "over the 25 MiB limit").Attachments; len(got) != 0 {
		t.Errorf("past the limit: got %d attachments", len(got))
	}
}

func TestAListWithoutEndIsRefused(t *testing.T) {
	server := newServer()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method != "tools/list" {
				return next(ctx, method, request)
			}
			return &sdk.ListToolsResult{NextCursor: "more", Tools: slices.Repeat([]*sdk.Tool{{Name: "t", InputSchema: anyObject}}, 300)}, nil
		}
	})
	if log := start(t, mcp.Options{URL: serve(t, handler(server, nil)).URL}).stop(); !strings.Contains(log, "over 1000 tools") {
		t.Errorf("got %s", log)
	}
}

func TestARequestForInputIsNotAnsweredByCallingAgain(t *testing.T) {
	var calls atomic.Int32
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "ask", InputSchema: anyObject}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		calls.Add(1)
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{}}, nil
	})
	start(t, mcp.Options{URL: serve(t, handler(server, httpModes["http stateless"])).URL}).fails("s_ask", `{}`, "wants input")
	if calls.Load() != 1 {
		t.Errorf("called %d times", calls.Load())
	}
}

func TestAStopReachesTheServer(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	heard := make(chan struct{})
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "hang", InputSchema: anyObject}, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		stop()
		<-ctx.Done()
		close(heard)
		return nil, http.ErrAbortHandler
	})
	b := start(t, mcp.Options{URL: serve(t, handler(server, nil)).URL})
	if _, err := b.tool("s_hang").Run(ctx, agents.Invocation{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-heard
	b.says("s_echo", `{}`, `{}`)
}
