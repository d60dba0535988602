// Package fakeacp is a small coding agent that speaks the Agent Client Protocol. A test binary that
// imports it becomes that agent when it is started with Argv.
//
// It calls the chat completions at OPENAI_BASE_URL until they answer with text. Their calls of Shell
// and Plan are its own, and any other goes to the session's MCP server. Sessions are files in its home.
package fakeacp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"
)

const flag = "--fake-acp"

// Its own tools.
const (
	// Shell takes a command. It asks for permission first, unless unasked is true.
	Shell = "shell"
	// Plan takes steps, a list of texts.
	Plan = "plan"
)

// Argv starts the agent.
func Argv() []string {
	self, _ := os.Executable() // Without it, the start fails.
	return []string{self, flag}
}

func init() {
	if len(os.Args) == 2 && os.Args[1] == flag {
		a := &agent{connected: make(chan struct{})}
		a.conn = sdk.NewAgentSideConnection(a, os.Stdout, os.Stdin)
		close(a.connected)
		<-a.conn.Done()
		os.Exit(0)
	}
}

type object = map[string]any

type agent struct {
	sdk.Agent // The client calls no other method.
	conn      *sdk.AgentSideConnection
	connected chan struct{}
	session   sdk.SessionId
	server    *sdk.McpServerHttpInline
	messages  []object
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	<-a.connected
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber, AgentInfo: &sdk.Implementation{Name: "fakeacp", Version: "1.0"},
		AgentCapabilities: sdk.AgentCapabilities{LoadSession: true, McpCapabilities: sdk.McpCapabilities{Http: true}},
	}, nil
}

func (a *agent) file() string { return filepath.Join(os.Getenv("HOME"), string(a.session)+".json") }

func (a *agent) NewSession(_ context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	a.session, a.server = sdk.SessionId(rand.Text()), r.McpServers[0].Http
	return sdk.NewSessionResponse{SessionId: a.session}, nil
}

// LoadSession replays what the agent said, as the protocol asks.
func (a *agent) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (none sdk.LoadSessionResponse, _ error) {
	a.session, a.server = r.SessionId, r.McpServers[0].Http
	data, err := os.ReadFile(a.file())
	if err = errors.Join(err, json.Unmarshal(data, &a.messages)); err != nil {
		return none, err
	}
	for _, m := range a.messages {
		if text, _ := m["content"].(string); m["role"] == "assistant" {
			a.update(ctx, sdk.UpdateAgentMessageText(text))
		}
	}
	return none, nil
}

// Cancel has nothing to do: the SDK ends the prompt's context.
func (a *agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (a *agent) update(ctx context.Context, u sdk.SessionUpdate) {
	_ = a.conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: a.session, Update: u}) // The client may be gone.
}

func (a *agent) keep(m object) {
	a.messages = append(a.messages, m)
	data, _ := json.Marshal(a.messages)
	_ = os.WriteFile(a.file(), data, 0o600) // A test of loading would fail.
}

func (a *agent) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	a.keep(object{"role": "user", "content": r.Prompt[0].Text.Text})
	for {
		var answer struct {
			Choices []struct {
				Message struct {
					Content string
					Calls   []struct {
						Function struct{ Name, Arguments string }
					} `json:"tool_calls"`
				}
			}
		}
		err := post(ctx, os.Getenv("OPENAI_BASE_URL")+"/chat/completions", "Bearer "+os.Getenv("OPENAI_API_KEY"), object{"model": "its-own", "messages": a.messages}, &answer)
		if ctx.Err() != nil {
			return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
		} else if err != nil {
			return sdk.PromptResponse{}, sdk.NewInternalError(object{"details": err.Error()})
		}
		m := answer.Choices[0].Message
		a.keep(object{"role": "assistant", "content": m.Content})
		if a.update(ctx, sdk.UpdateAgentMessageText(m.Content)); len(m.Calls) == 0 {
			return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
		}
		for _, call := range m.Calls {
			if result := a.use(ctx, call.Function.Name, call.Function.Arguments); ctx.Err() == nil {
				a.keep(object{"role": "tool", "content": result})
			}
		}
	}
}

func (a *agent) use(ctx context.Context, tool, arguments string) string {
	var args struct {
		Command string
		Unasked bool
		Steps   []string
	}
	_ = json.Unmarshal([]byte(arguments), &args) // An MCP tool has others.
	id := sdk.ToolCallId(rand.Text())
	defer a.update(ctx, sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	switch tool {
	case Plan:
		var entries []sdk.PlanEntry
		for _, step := range args.Steps {
			entries = append(entries, sdk.PlanEntry{Content: step, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending})
		}
		a.update(ctx, sdk.UpdatePlan(entries...))
		return "planned"
	case Shell:
		a.update(ctx, sdk.StartToolCall(id, args.Command, sdk.WithStartKind(sdk.ToolKindExecute)))
		if !args.Unasked {
			if choice := a.ask(ctx, id, arguments); choice != "once" {
				return "not run: " + choice
			}
		}
		output, err := exec.CommandContext(ctx, "/bin/sh", "-c", args.Command).CombinedOutput()
		return fmt.Sprintf("%s(%v)", output, err)
	}
	a.update(ctx, sdk.StartToolCall(id, "mcp__greenroom__"+tool))
	var answer struct {
		Result struct{ Content []struct{ Text string } }
		Error  struct{ Message string }
	}
	request := object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": tool, "arguments": json.RawMessage(arguments)}}
	if err := post(ctx, a.server.Url, a.server.Headers[0].Value, request, &answer); err != nil || len(answer.Result.Content) == 0 {
		return fmt.Sprint(err, answer.Error.Message)
	}
	return answer.Result.Content[0].Text
}

// ask returns the option that the client chose.
func (a *agent) ask(ctx context.Context, id sdk.ToolCallId, input string) string {
	response, err := a.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: a.session, ToolCall: sdk.ToolCallUpdate{ToolCallId: id, RawInput: sdk.PatchSet(json.RawMessage(input))},
		Options: []sdk.PermissionOption{
			{Kind: sdk.PermissionOptionKindAllowAlways, OptionId: "always"},
			{Kind: sdk.PermissionOptionKindAllowOnce, OptionId: "once"},
			{Kind: sdk.PermissionOptionKindRejectAlways, OptionId: "never"},
			{Kind: sdk.PermissionOptionKindRejectOnce, OptionId: "rejected"},
		},
	})
	if err != nil || response.Outcome.Selected == nil {
		return "cancelled"
	}
	return string(response.Outcome.Selected.OptionId)
}

func post(ctx context.Context, url, authorization string, body object, into any) error {
	data, _ := json.Marshal(body)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if data, err = io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %d: %s", resp.StatusCode, data)
	}
	return errors.Join(err, json.Unmarshal(data, into))
}
