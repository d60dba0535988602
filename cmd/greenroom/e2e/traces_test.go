package e2e

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// exportedTrace runs the standard engagement, and returns what a collector has by the end of the command. It refuses the first attempt.
func exportedTrace(t *testing.T, env ...string) []byte {
	var attempts atomic.Int64
	bodies := make(chan []byte, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		unzipped, err := gzip.NewReader(r.Body)
		if err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "Basic abc=" {
			t.Errorf("the collector got %s with %v: %v", r.URL, r.Header, err)
			return
		}
		body, _ := io.ReadAll(unzipped)
		bodies <- body
	}))
	defer collector.Close()
	site := rig.NewSite(t, withPrice(rig.SandboxYAML(fakemodel.New(t, pricedTeam))))
	site.Env = append([]string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=authorization=Basic%20abc=", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip"}, env...)
	result := site.Run("chat", "Plan a login page")
	if len(bodies) != 1 {
		t.Fatalf("nothing was exported: %+v", result)
	}
	return <-bodies
}

func TestTracesAreExported(t *testing.T) {
	t.Parallel()
	body := exportedTrace(t)
	var data tracepb.TracesData
	if err := proto.Unmarshal(body, &data); err != nil {
		t.Fatal(err)
	}
	var names []string
	var input int64
	for _, span := range data.ResourceSpans[0].ScopeSpans[0].Spans {
		names = append(names, span.Name)
		for _, a := range span.Attributes {
			if a.Key == "gen_ai.usage.input_tokens" {
				input += a.Value.GetIntValue()
			}
		}
	}
	const want = "invoke_agent planner, chat fake, invoke_agent builder, chat fake, chat fake, invoke_agent reviewer, chat fake, chat fake"
	if got := strings.Join(names, ", "); got != want || input != 5000 || regexp.MustCompile(`login|draft|operator`).Match(body) {
		t.Errorf("the spans are %s, with %d tokens of input:\n%v", got, input, &data)
	}
}

func TestTracesInJSONWithText(t *testing.T) {
	t.Parallel()
	body := exportedTrace(t, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true", "OTEL_SERVICE_NAME=ours")
	wantEach(t, string(body), "Plan a login page", rig.Answer, `"ours"`, "0.0095")
	if !regexp.MustCompile(`"traceId":\s*"[0-9a-f]{32}",\s*"spanId":\s*"[0-9a-f]{16}"`).Match(body) {
		t.Errorf("the ids are not in hex: %s", body)
	}
}
