package mcp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/mcp"
)

func sseHandler(server *sdk.Server) http.HandlerFunc {
	return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP
}

func TestAnSSEAddressWorksAndReconnects(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			server := newServer()
			next := sseHandler(server)
			host := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer hunter2" {
					t.Errorf("%s %s came with %v", r.Method, r.URL, r.Header)
				}
				if r.Method == http.MethodPost && r.URL.RawQuery == "" {
					w.WriteHeader(status)
					return
				}
				next(w, r)
			})
			b := start(t, mcp.Options{URL: host.URL + "/sse", Headers: map[string]string{"Authorization": "Bearer hunter2"}})
			if len(b.Tools()) == 0 {
				t.Fatal("ready with no tools")
			}
			b.says("s_echo", `{"a":1}`, `{"a":1}`)
			host.CloseClientConnections()
			for session := range server.Sessions() {
				_ = session.Wait()
			}
			addTool(server, "fresh", func(json.RawMessage) string { return "reconnected" })
			b.says("s_fresh", `{}`, "reconnected")
		})
	}
}

func TestOtherRefusalsAreNotTriedOverSSE(t *testing.T) {
	var gets atomic.Int32
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			gets.Add(1)
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	if log := start(t, mcp.Options{URL: host.URL}).stop(); !strings.Contains(log, "Unauthorized") || gets.Load() != 0 {
		t.Errorf("after %d GETs: %s", gets.Load(), log)
	}
}

func TestAnSSEServerIsHeldToTheSameLimits(t *testing.T) {
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %v", r.Header) })
	for want, stream := range map[string]http.HandlerFunc{
		"messages at another host": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", elsewhere.URL)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
		"redirects to another host": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
		"over 36 MiB":               func(w http.ResponseWriter, _ *http.Request) { floods["endless"](w, "data: ", "") },
	} {
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			stream(w, r)
		})
		log := start(t, mcp.Options{URL: host.URL + "/key-in-path/sse"}).stop()
		if !strings.Contains(log, want) || strings.Contains(log, "key-in-path") {
			t.Errorf("want %q, and no address, in %s", want, log)
		}
	}
}
