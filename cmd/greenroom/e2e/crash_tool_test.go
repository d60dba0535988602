package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const crashDeployTool = "shop_deploy"

// crashShop is an MCP server with one tool, which has a side effect.
type crashShop struct {
	// yaml is its entry in ai.tools.
	yaml string

	mu sync.Mutex
	// runs counts the tool's runs, by the model call that chose it.
	runs map[int]int
}

// newCrashShop calls running after each side effect, and before its answer.
func newCrashShop(t *testing.T, running func(mark crashMark)) *crashShop {
	shop := &crashShop{runs: map[int]int{}}
	server := sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, nil)
	type arguments struct {
		What string `json:"what"`
	}
	sdk.AddTool(server, &sdk.Tool{Name: "deploy"}, func(_ context.Context, _ *sdk.CallToolRequest, in arguments) (*sdk.CallToolResult, any, error) {
		mark := crashMarksIn(in.What)[0]
		shop.ran(mark)
		running(mark)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "Deployed"}}}, nil, nil
	})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	shop.yaml = fmt.Sprintf("mcp: {shop: {url: %q}}", web.URL)
	return shop
}

func (s *crashShop) ran(mark crashMark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[mark.call]++
}

// take returns how often a model call's choice ran, and forgets that.
func (s *crashShop) take(call int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.runs, call)
	return s.runs[call]
}
