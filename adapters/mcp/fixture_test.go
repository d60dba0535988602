package mcp_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/greenroom/greenroom/adapters/mcp"
	"github.com/greenroom/greenroom/agents"
)

// TestMain lets the test binary play the servers that speak over stdio.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2], os.Args[3:])
		return
	}
	goleak.VerifyTestMain(m)
}

func argv(role string, args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, "play", role}, args...)
}

func play(role string, args []string) {
	var input io.Reader = os.Stdin
	switch role {
	case "broken":
		fmt.Fprintln(os.Stderr, "refused the key", os.Getenv("KEY"))
		os.Exit(7)
	case "mute":
		line, _ := net.Dial("tcp", args[0])
		_, _ = line.Read(make([]byte, 1))
		return
	case "parent":
		child := exec.Command(argv("")[0], "play", "mute", args[0])
		child.Stdout = os.Stdout
		_ = child.Start()
	case "old":
		lines := bufio.NewReader(os.Stdin)
		first, _ := lines.ReadString('\n')
		if !strings.Contains(first, `"initialize"`) {
			os.Exit(1)
		}
		input = io.MultiReader(strings.NewReader(first), lines)
	}

	var reading sync.Mutex
	server := newServer()
	addTool(server, "env", func(json.RawMessage) string { return strings.Join(os.Environ(), "\n") })
	addTool(server, "deafen", func(json.RawMessage) string {
		reading.Lock()
		time.AfterFunc(time.Hour, reading.Unlock) // Without cgo, Go ends a program in which nothing can wake.
		return "deaf"
	})
	addTool(server, "crash", func(json.RawMessage) string {
		tally, _ := os.OpenFile("tally", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
		fmt.Fprint(tally, "x")
		os.Exit(1)
		return ""
	})
	for name, flood := range floods {
		addTool(server, name, func(json.RawMessage) string { flood(os.Stdout, "", "\n"); return "" })
	}
	_ = server.Run(context.Background(), &sdk.IOTransport{Reader: gatedReader{io.NopCloser(input), &reading}, Writer: os.Stdout})
}

type gatedReader struct {
	io.ReadCloser
	gate *sync.Mutex
}

func (g gatedReader) Read(p []byte) (int, error) {
	n, err := g.ReadCloser.Read(p)
	g.gate.Lock()
	defer g.gate.Unlock()
	return n, err
}

// floods write without end, with each message between before and after.
var floods = map[string]func(w io.Writer, before, after string){
	"endless": func(w io.Writer, before, _ string) {
		fmt.Fprint(w, before, `{"jsonrpc":"`)
		forever(w, "x")
	},
	"chatter": func(w io.Writer, before, after string) {
		// Blank lines count like any other, and keep a slow machine ahead of the limit.
		forever(w, before+`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+strings.Repeat(after, 100))
	},
}

func forever(w io.Writer, text string) {
	for chunk := bytes.Repeat([]byte(text), 4096); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

var anyObject = json.RawMessage(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object"}`)

// newServer returns a server of the official SDK, which lists two tools to a page.
func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fixture", Version: "1"}, &sdk.ServerOptions{PageSize: 2})
	addTool(server, "echo", func(arguments json.RawMessage) string { return string(arguments) })
	addTool(server, "grow", func(arguments json.RawMessage) string {
		var a struct{ Names []string }
		_ = json.Unmarshal(arguments, &a)
		for _, name := range a.Names {
			addTool(server, name, func(json.RawMessage) string { return name })
		}
		return "grown"
	})
	server.AddTool(&sdk.Tool{Name: "answer", InputSchema: anyObject, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			var result sdk.CallToolResult
			return &result, json.Unmarshal(call.Params.Arguments, &result)
		})
	return server
}

func addTool(server *sdk.Server, name string, run func(arguments json.RawMessage) string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: anyObject}, func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(call.Params.Arguments)}}}, nil
	})
}

// bench is a running client of a server named "s".
type bench struct {
	*testing.T
	*mcp.Server
	// stop ends Run, and returns what it logged.
	stop func() string
}

func launch(t *testing.T, o mcp.Options) bench {
	var log bytes.Buffer
	o.Name, o.Logger = "s", slog.New(slog.NewTextHandler(&log, nil))
	o.Confinement.Network, o.Confinement.Gateway.Cache = true, t.TempDir()
	server := mcp.New(o)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { server.Run(ctx) })
	b := bench{t, server, func() string { cancel(); running.Wait(); return log.String() }}
	t.Cleanup(func() {
		if said := b.stop(); t.Failed() {
			t.Log(said)
		}
	})
	return b
}

func start(t *testing.T, o mcp.Options) bench {
	b := launch(t, o)
	<-b.Ready()
	return b
}

// eventually polls, since a Toolbox gives no signal of a change.
func (b bench) eventually(what string, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(45 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("gave up waiting for", what)
		}
	}
}

func (b bench) tool(name string) (found agents.Tool) {
	b.Helper()
	b.eventually(name, func() bool {
		for _, tool := range b.Tools() {
			if tool.Spec().Name == name {
				found = tool
			}
		}
		return found != nil
	})
	return found
}

// call waits out a server that a loaded machine is slow to bring back.
func (b bench) call(name, arguments string) (result agents.Result, err error) {
	b.Helper()
	b.eventually("the server", func() bool {
		result, err = b.tool(name).Run(b.Context(), agents.Invocation{Arguments: json.RawMessage(arguments)})
		return err == nil || !strings.Contains(err.Error(), "was not made")
	})
	return result, err
}

func (b bench) says(name, arguments, want string) agents.Result {
	b.Helper()
	result, err := b.call(name, arguments)
	if err != nil || !strings.Contains(result.Text, want) {
		b.Fatalf("%s: got %.300q, %v; want %q", name, result.Text, err, want)
	}
	return result
}

func (b bench) fails(name, arguments, want string) string {
	b.Helper()
	_, err := b.call(name, arguments)
	if err == nil || !strings.Contains(err.Error(), want) {
		b.Fatalf("%s: got %v, want an error with %q", name, err, want)
	}
	return err.Error()
}
