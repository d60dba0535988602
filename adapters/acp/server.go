package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/agents"
)

const (
	// serverName is the MCP server's, in the program's eyes.
	serverName = "greenroom"
	toolsPath  = "/mcp"
	// maxRequestBytes is the largest request that the providers take.
	maxRequestBytes = 32 << 20
)

// server is all that a run's program can reach. It takes only that run's token.
type server struct {
	http  *http.Server
	port  int
	token string
	via   *agents.Via
}

func listen(relay *agents.ModelRelay, c *client, tools []agents.ToolSpec) (*server, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("no local address could be opened for it: %w", err)
	}
	s := &server{port: listener.Addr().(*net.TCPAddr).Port, token: rand.Text()}
	routes := http.NewServeMux()
	routes.Handle(toolsPath, toolsHandler(c, tools))
	if relay != nil {
		s.via = &relay.Via
		addModelRoutes(routes, relay, c)
	}
	s.http = &http.Server{
		ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		Handler: http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			if subtle.ConstantTimeCompare([]byte(sent), []byte(s.token)) != 1 {
				writeError(w, http.StatusUnauthorized, "the token is not this turn's")
				return
			}
			routes.ServeHTTP(w, r)
		}), maxRequestBytes),
	}
	go func() { _ = s.http.Serve(listener) }() // It ends with close.
	return s, nil
}

func (s *server) url() string { return fmt.Sprint("http://127.0.0.1:", s.port) }

func (s *server) endpoint() endpoint { return endpoint{url: s.url(), token: s.token, via: s.via} }

func (s *server) close() { s.http.Close() }

// toolsHandler is the MCP server of the team's tools.
func toolsHandler(c *client, tools []agents.ToolSpec) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, tool := range tools {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters},
			func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				var message agents.Message
				if !c.handle(ctx, func(ctx context.Context) (err error) {
					message, err = c.supervisor.CallTool(ctx, tool.Name, string(call.Params.Arguments))
					return err
				}) {
					message = agents.Message{Text: "You are being paused. You will be told what became of this call.", IsError: true}
				}
				result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: message.Text}}, IsError: message.IsError}
				for _, image := range message.Images {
					result.Content = append(result.Content, &mcp.ImageContent{Data: image.Data, MIMEType: image.MediaType})
				}
				return result, nil
			})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}
