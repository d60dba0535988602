package otlp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
)

func TestSettings(t *testing.T) {
	const base = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.invalid:4318/ "
	for variables, want := range map[string]string{
		"OTEL_SERVICE_NAME=x":              "off",
		base + "OTEL_SDK_DISABLED=TRUE":    "off",
		base + "OTEL_TRACES_EXPORTER=none": "off",
		base:                               "http://collector.invalid:4318/v1/traces",
		base + "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://other.invalid/in": "https://other.invalid/in",
		base + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                            "OTEL_EXPORTER_OTLP_PROTOCOL must be",
		base + "OTEL_EXPORTER_OTLP_HEADERS=secret":                           "OTEL_EXPORTER_OTLP_HEADERS must",
		"OTEL_EXPORTER_OTLP_ENDPOINT=secret:4318":                            "OTEL_EXPORTER_OTLP_ENDPOINT must",
	} {
		env := map[string]string{}
		for pair := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
		got := "off"
		if s, err := ReadSettings(func(name string) string { return env[name] }); err != nil {
			got = err.Error()
		} else if s != nil {
			got = s.url
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s gives %q, want %q", variables, got, want)
		}
	}
}

func TestEveryClosedExampleIsOneTreeWithNoText(t *testing.T) {
	for _, name := range []string{"scripted", "busy", "stalled", "failed", "exhausted", "stopped", "silent"} {
		s := timelinetest.Play(t, name).State
		spans, known := spansOf(s, new(config.Config), false), map[string]bool{}
		for i, span := range spans {
			if known[string(span.SpanId)] || i > 0 && !known[string(span.ParentSpanId)] || span.EndTimeUnixNano < span.StartTimeUnixNano {
				t.Errorf("%s has the span %v", name, span)
			}
			known[string(span.SpanId)] = true
		}
		hasText := func(content bool) bool {
			return strings.Contains(fmt.Sprint(spansOf(s, new(config.Config), content)), s.Root().Text)
		}
		if hasText(false) || !hasText(true) {
			t.Errorf("%s: the request's text must be there only if asked for", name)
		}
		if s.Private = true; hasText(true) {
			t.Errorf("%s: a direct chat's text is there", name)
		}
	}
}
