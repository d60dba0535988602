package confine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/mcp"
	"github.com/greenroom/greenroom/agents"
)

func (s site) server(p confine.Policy, argv ...string) *mcp.Server {
	env := map[string]string{"OPENSSL_CONF": os.DevNull} // A copy of Node would look in its original's folder.
	return mcp.New(mcp.Options{Name: "s", Argv: argv, Dir: s.dir, Env: env, Confinement: p})
}

// serve starts an MCP program beside the venues file. It returns a function that gives a call's text or error.
func (s site) serve(p confine.Policy, argv ...string) func(tool, arguments string) string {
	server := s.server(p, argv...)
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { server.Run(ctx) })
	s.Cleanup(func() { cancel(); running.Wait() })
	<-server.Ready()
	return func(name, arguments string) string {
		for _, tool := range server.Tools() {
			if tool.Spec().Name == "s_"+name {
				result, err := tool.Run(ctx, agents.Invocation{Arguments: json.RawMessage(arguments)})
				return fmt.Sprint(result.Text, err)
			}
		}
		s.Fatalf("there is no tool %s: %v", name, s.server(p, argv...).Diagnose(ctx, adapters.Requirements{}))
		return ""
	}
}

// wantAdvice checks that doctor's finding has the read line for that path.
func wantAdvice(t *testing.T, tool any, path string) {
	t.Helper()
	findings := tool.(adapters.Diagnoser).Diagnose(t.Context(), adapters.Requirements{})
	if want := fmt.Sprintf("read: [%q", path); !strings.Contains(fmt.Sprint(findings[0].Err), want) {
		t.Errorf("want %s in %v", want, findings)
	}
}

func wantNoError(t *testing.T, tool any) {
	t.Helper()
	if findings := tool.(adapters.Diagnoser).Diagnose(t.Context(), adapters.Requirements{}); findings[0].Err != nil {
		t.Errorf("got %v", findings)
	}
}

func TestTheReferenceServers(t *testing.T) {
	everything, filesystem := npmtest.Bin(t, "mcp-server-everything"), npmtest.Bin(t, "mcp-server-filesystem")
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		p := s.policy(method)
		p.Network = true
		if got := s.serve(p, everything, "stdio")("get-sum", `{"a":19,"b":23}`); !strings.Contains(got, "42") {
			t.Errorf("got %s", got)
		}
		wantAdvice(t, s.server(p, filesystem, "out"), s.path("out"))

		// The server is told that it may use the whole folder, so only confinement keeps it from the database.
		p.Network, p.Read, p.Write = false, []string{s.dir}, []string{s.path("out")}
		call := s.serve(p, filesystem, s.path("out"), s.dir)
		said := call("write_file", `{"path":"note.txt","content":"hello"}`)
		if note, _ := os.ReadFile(s.path("out/note.txt")); string(note) != "hello" {
			t.Errorf("the note holds %q, after %s", note, said)
		}
		for path, readable := range map[string]bool{"docs/guide.txt": true, "greenroom.db": false, "work/own.txt": false} {
			if got := call("read_text_file", fmt.Sprintf(`{"path":%q}`, s.path(path))); strings.HasPrefix(got, "content") != readable {
				t.Errorf("%s gave %s", path, got)
			}
		}
	})
}

// serverScript offers one tool, which answers with what it can read of two files.
const serverScript = `
while read -r line; do
  id=${line#*\"id\":}
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *tools/list*) body='"result":{"tools":[{"name":"peek","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) body='"result":{"content":[{"type":"text","text":"<'$(cat venues.yaml greenroom.db)'>"}]}' ;;
    *'"id"'*) body='"error":{"code":-32601,"message":"unknown"}' ;;
    *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},$body}"
done
`

func TestAScriptBesideTheVenuesFile(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		s.write("server.sh", "#!/bin/sh"+serverScript)
		s.write("main.sh", ". ./server.sh")
		p := s.policy(method)
		if got := s.serve(confine.Policy{Unconfined: true}, "sh", "server.sh")("peek", "{}"); !strings.Contains(got, "<contentcontent>") {
			t.Errorf("with no confinement, got %s", got)
		}
		for _, argv := range [][]string{{"sh", "server.sh"}, {s.path("server.sh")}} {
			wantNoError(t, s.server(p, argv...))
			if got := s.serve(p, argv...)("peek", "{}"); !strings.Contains(got, "<>") {
				t.Errorf("%q gave %s", argv, got)
			}
		}

		wantAdvice(t, s.server(p, "sh", "main.sh"), s.dir)
		p.Read = []string{s.dir}
		if got := s.serve(p, "sh", "main.sh")("peek", "{}"); !strings.Contains(got, "<>") {
			t.Errorf("with the advised line, got %s", got)
		}

		s.write("lists.sh", "ls >&2 && . ./server.sh")
		finding := s.server(p, "sh", "lists.sh").Diagnose(t.Context(), adapters.Requirements{})[0]
		if said := fmt.Sprint(finding.Err); method == confine.Landlock && !strings.Contains(said, "a folder of their own") || method != confine.Landlock && finding.Err != nil {
			t.Errorf("of a script that lists its folder, doctor said %s", said)
		}
	})
}
