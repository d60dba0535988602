package provider_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/anthropic"
	"github.com/greenroom/greenroom/adapters/ollama"
	"github.com/greenroom/greenroom/adapters/openai"
	"github.com/greenroom/greenroom/agents"
)

// The tests of this package hold every adapter to one behaviour.

type (
	options  = openai.Options
	newModel func(options) agents.StreamingModel
)

var adapters = map[string]newModel{
	"openai":           openai.New,
	"openai-responses": openai.NewResponses,
	"anthropic":        anthropic.New,
	"ollama": func(o options) agents.StreamingModel {
		o.BaseURL = strings.TrimSuffix(strings.TrimSuffix(o.BaseURL, "/"), "/v1")
		return ollama.New(o)
	},
}

var (
	hello = agents.Request{Messages: []agents.Message{user("hello")}}
	ask   = agents.ToolSpec{Name: "ask", Description: "Ask a peer.", Parameters: json.RawMessage(`{"type":"object","properties":{"to":{"type":"string"}}}`)}
	png   = []byte("\x89PNG\r\n\x1a\n pixels")
)

func eachAdapter(t *testing.T, test func(*testing.T, newModel)) {
	for name, open := range adapters {
		t.Run(name, func(t *testing.T) { test(t, open) })
	}
}

// apiOf names the adapter that eachAdapter gave t.
func apiOf(t *testing.T) string { return strings.Split(t.Name(), "/")[1] }

func (open newModel) on(s *fakemodel.Server) agents.StreamingModel {
	return open(options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m"})
}

func serve(t *testing.T, replies ...fakemodel.Reply) *fakemodel.Server {
	return fakemodel.New(t, fakemodel.InOrder(replies...))
}

func complete(t *testing.T, m agents.Model, req agents.Request) agents.Response {
	t.Helper()
	resp, err := m.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func user(text string) agents.Message { return agents.Message{Role: agents.RoleUser, Text: text} }

// followUp is the request that the gateway makes after running resp's calls.
func followUp(req agents.Request, resp agents.Response) agents.Request {
	req.Messages = append(req.Messages[:len(req.Messages):len(req.Messages)],
		agents.Message{Role: agents.RoleAssistant, Text: resp.Text, ToolCalls: resp.ToolCalls, Opaque: resp.Opaque})
	for i := range resp.ToolCalls {
		resp.ToolCalls[i].ID = fmt.Sprintf("call%05d", len(req.Messages))
		req.Messages = append(req.Messages, agents.Message{Role: agents.RoleTool, CallID: resp.ToolCalls[i].ID, Text: fmt.Sprint("result ", i)})
	}
	return req
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestConversation(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		usage := agents.Usage{InputTokens: 30, OutputTokens: 7}
		calls := []fakemodel.ToolCall{{ID: "same", Name: "ask", Arguments: `{"to":"a"}`}, {ID: "same", Name: "ask", Arguments: `{"to":"b"}`}}
		s := serve(t, fakemodel.Reply{Text: "Asking.", ToolCalls: calls, Usage: usage, Finish: "stop"}, fakemodel.Reply{Text: "Do", Finish: "length"})
		m := open.on(s)
		req := agents.Request{System: "Plan <well> & \"fast\".", Messages: []agents.Message{user("one"), user("two")}, Tools: []agents.ToolSpec{ask}}

		resp := complete(t, m, req)
		equal(t, resp, agents.Response{Text: "Asking.", Model: "m", Usage: usage, ToolCalls: []agents.ToolCall{
			{Name: "ask", Arguments: `{"to":"a"}`}, {Name: "ask", Arguments: `{"to":"b"}`},
		}})
		last := followUp(req, resp)
		last.Messages, last.Tools = append(last.Messages, user("Answer now.")), nil
		equal(t, complete(t, m, last), agents.Response{Text: "Do", Model: "m", Truncated: true})

		first, second := s.Calls()[0], s.Calls()[1]
		equal(t, []string{first.Model, first.System}, []string{"m", req.System})
		equal(t, [][]string{first.Tools, second.Tools}, [][]string{{"ask"}, nil})
		calls[0].ID, calls[1].ID = "call00003", "call00004"
		equal(t, second.Messages, []fakemodel.Message{
			{Role: agents.RoleUser, Text: "one\n\ntwo"},
			{Role: agents.RoleAssistant, Text: "Asking.", ToolCalls: calls},
			{Role: agents.RoleTool, CallID: "call00003", Text: "result 0"},
			{Role: agents.RoleTool, CallID: "call00004", Text: "result 1"},
			{Role: agents.RoleUser, Text: "Answer now."},
		})
	})
}

func TestAnEmptyAnswerIsNoError(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		equal(t, complete(t, open.on(serve(t, fakemodel.Reply{})), hello), agents.Response{Model: "m"})
	})
}

func TestSlipsInATranscriptAreRepaired(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		s := serve(t, fakemodel.Say("ok"))
		calls := []agents.ToolCall{{Name: "functions.ask", Arguments: `{"to":`}, {Arguments: "[1]"}, {Name: strings.Repeat("é", 70)}}
		req := followUp(agents.Request{
			System:   "\n",
			Messages: []agents.Message{user(" "), {Role: agents.RoleAssistant}, user("again")},
			Tools:    []agents.ToolSpec{{Name: "bare"}, {Name: "ping", Parameters: json.RawMessage(`{"type":"object"}`)}},
		}, agents.Response{Text: "\n\n", ToolCalls: calls})
		req.Messages[4].Text, req.Messages[4].IsError = "", true

		complete(t, open.on(s), req)
		equal(t, s.Calls()[0].Messages[1].ToolCalls[0], fakemodel.ToolCall{ID: "call00004", Name: "functions_ask", Arguments: "{}"})
		equal(t, len(s.Calls()[0].Results()), 3)
		equal(t, calls[0].Name, "functions.ask") // The caller's transcript is its own.
	})
}

func TestOpaqueFieldsReturnOnlyToTheirOwnAPI(t *testing.T) {
	replies := map[string]fakemodel.Reply{
		"openai": {
			Opaque:    `{"extra_content":{"z":1,"a":12345678901234567890},"reasoning_content":"","reasoning_details":[{"data":"x"}]}`,
			ToolCalls: []fakemodel.ToolCall{{Name: "ask", Arguments: "{}", Opaque: `{"google":{"thought_signature":"c2ln"}}`}},
		},
		"openai-responses": {
			Opaque:    `[{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"ZW5j"}]`,
			ToolCalls: []fakemodel.ToolCall{{Name: "ask", Arguments: "{}"}},
		},
		"ollama": {Opaque: `"Who builds?"`, ToolCalls: []fakemodel.ToolCall{{Name: "ask", Arguments: "{}"}}},
		"anthropic": {
			Opaque:    `[{"type":"thinking","thinking":"","signature":"c2ln"},{"type":"redacted_thinking","data":"ZW5j"}]`,
			ToolCalls: []fakemodel.ToolCall{{Name: "ask", Arguments: "{}"}},
		},
	}
	for from, reply := range replies {
		for to, open := range adapters {
			t.Run(from+" to "+to, func(t *testing.T) {
				resp := complete(t, adapters[from].on(serve(t, reply)), hello)
				equal(t, resp.Text, "")

				s := serve(t, fakemodel.Say("ok"))
				complete(t, open.on(s), followUp(hello, resp))
				sent, want := s.Calls()[0].Messages[1], []string{"", ""}
				if from == to {
					want = []string{reply.Opaque, reply.ToolCalls[0].Opaque}
				}
				equal(t, []string{sent.Opaque, sent.ToolCalls[0].Opaque}, want)
			})
		}
	}
}

func TestOutputLimit(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		for _, tc := range []struct{ setting, left, want int64 }{{0, 200_000, 8192}, {0, 0, 8192}, {0, 50, 50}, {64_000, 200_000, 64_000}} {
			s := serve(t, fakemodel.Say("ok"))
			m := open(options{BaseURL: s.URL + "/", APIKey: fakemodel.Key + "\r\n", Model: "m", MaxOutputTokens: tc.setting})
			complete(t, m, agents.Request{Messages: hello.Messages, MaxOutputTokens: tc.left})
			equal(t, s.Calls()[0].MaxTokens, tc.want)
		}
	})
}

func TestImages(t *testing.T) {
	req := agents.Request{Messages: []agents.Message{user("see"), {Role: agents.RoleUser, Text: "these", Images: []agents.Attachment{
		{MediaType: "image/webp", Data: png},
		{MediaType: "image/svg+xml", Data: []byte("<svg/>")},
		{MediaType: "image/png", Path: "never-read.png"},
		{MediaType: "image/gif", URL: "https://example.com/a.gif"},
	}}}}
	eachAdapter(t, func(t *testing.T, open newModel) {
		images := []agents.Attachment{{MediaType: "image/png", Data: png}, {URL: "https://example.com/a.gif"}}
		if apiOf(t) == "ollama" {
			images = images[:1] // It fetches no address.
		}
		for _, tc := range []struct {
			status int
			text   string
			then   []agents.Attachment
		}{
			{400, "messages[0].content must be a string", nil},
			{404, "No endpoints found that support image input", nil},
			{413, "", nil},
			{500, "image input is not supported", nil},
			{500, "oops", images},
			{429, "Rate limit reached for input-images per min", images},
		} {
			s := serve(t, fakemodel.Reply{Status: tc.status, Text: tc.text, RetryAfter: "0"}, fakemodel.Say("ok"))
			complete(t, open.on(s), req)
			equal(t, s.Calls()[0].Last().Images, images)
			equal(t, s.Calls()[1].Last(), fakemodel.Message{Role: agents.RoleUser, Text: "see\n\nthese", Images: tc.then})
		}

		s := serve(t, fakemodel.Reply{Status: 400, Text: "bad image"})
		if _, err := open.on(s).Complete(t.Context(), req); err == nil || s.Count() != 2 {
			t.Errorf("got %v after %d calls, want an error after 2", err, s.Count())
		}
	})
}

func TestTheEnvironmentIsIgnored(t *testing.T) {
	elsewhere := serve(t, fakemodel.Say("wrong server"))
	for _, prefix := range []string{"OPENAI_", "ANTHROPIC_"} {
		t.Setenv(prefix+"BASE_URL", elsewhere.URL)
		t.Setenv(prefix+"CUSTOM_HEADERS", "X-Extra: leaked")
		for _, name := range []string{"API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"} {
			t.Setenv(prefix+name, "leaked")
		}
	}
	eachAdapter(t, func(t *testing.T, open newModel) {
		s := fakemodel.New(t, fakemodel.InOrder(fakemodel.Say("ok")), fakemodel.Keyless)
		equal(t, complete(t, open(options{BaseURL: s.URL, Model: "m"}), hello).Text, "ok")
		if header := fmt.Sprint(s.Calls()[0].Header); strings.Contains(header, "leaked") || strings.Contains(header, "Authorization") {
			t.Errorf("sent %s", header)
		}
	})
}

func TestParallelCallsKeepTheirConnections(t *testing.T) {
	const parallel = 64
	eachAdapter(t, func(t *testing.T, open newModel) {
		arrived, release := make(chan struct{}), make(chan struct{})
		s := fakemodel.New(t, func(c fakemodel.Call) fakemodel.Reply {
			arrived <- struct{}{}
			<-release
			return fakemodel.Say(c.Last().Text)
		})
		m := open.on(s)
		for range 2 {
			var wg sync.WaitGroup
			for i := range parallel {
				wg.Go(func() {
					text := fmt.Sprint(i)
					if resp, err := m.Complete(t.Context(), agents.Request{Messages: []agents.Message{user(text)}}); resp.Text != text {
						t.Errorf("call %d got %q, %v", i, resp.Text, err)
					}
				})
			}
			for range parallel {
				<-arrived
			}
			for range parallel {
				release <- struct{}{}
			}
			wg.Wait()
		}
		// On a starved machine net/http retires the odd connection. Its default would keep only two.
		if n := s.Connections(); n > parallel+parallel/4 {
			t.Errorf("two rounds of %d calls opened %d connections", parallel, n)
		}
	})
}

// BenchmarkComplete counts both ends of a call on loopback, with a canned answer.
func BenchmarkComplete(b *testing.B) {
	req := agents.Request{System: strings.Repeat("You plan. ", 300)}
	for i := range 10 {
		req.Tools = append(req.Tools, agents.ToolSpec{Name: fmt.Sprint("tool", i), Description: strings.Repeat("Does it. ", 30), Parameters: ask.Parameters})
		req.Messages = append(req.Messages, user(strings.Repeat("Some words. ", 40)))
	}
	for name, open := range adapters {
		b.Run(name, func(b *testing.B) {
			m := open.on(fakemodel.New(b, fakemodel.InOrder(fakemodel.Say("ok")), fakemodel.Unrecorded))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := m.Complete(b.Context(), req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
