package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

const (
	maxQueued       = 1024
	spansPerRequest = 256
	retryFor        = time.Minute
	// flushGrace is how long a gateway that stops waits for the collector.
	flushGrace = 2 * time.Second
)

// Exporter sends traces in the background. What cannot be sent is logged and dropped.
type Exporter struct {
	settings *Settings
	client   *http.Client
	log      *slog.Logger
	queue    chan *engagement.State
	dropped  atomic.Int64
}

// New returns an exporter that sends nothing before Run.
func New(s *Settings, log *slog.Logger) *Exporter {
	client := &http.Client{
		Timeout: s.timeout, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // The headers are for one server.
	}
	return &Exporter{settings: s, client: client, log: log, queue: make(chan *engagement.State, maxQueued)}
}

// Observe queues an engagement that has closed. It does not block, and a nil Exporter does nothing.
func (x *Exporter) Observe(s *engagement.State) {
	if x == nil || s.Ending == nil {
		return
	}
	select {
	case x.queue <- s:
	default:
		x.dropped.Add(1)
	}
}

// Run exports until ctx ends, and then what is queued, for a moment.
func (x *Exporter) Run(ctx context.Context, settings func() *config.Config) {
	defer x.client.CloseIdleConnections()
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(flushGrace, cancel) })()
	for (ctx.Err() == nil || len(x.queue) > 0) && sending.Err() == nil {
		select {
		case <-ctx.Done():
		case s := <-x.queue:
			spans := spansOf(s, settings(), x.settings.content)
			for len(spans) < spansPerRequest && len(x.queue) > 0 {
				spans = append(spans, spansOf(<-x.queue, settings(), x.settings.content)...)
			}
			for batch := range slices.Chunk(spans, spansPerRequest) {
				if err := x.send(sending, batch); err != nil {
					x.log.Warn("traces were not exported", "spans", len(batch), "error", err)
				}
			}
		}
		if dropped := x.dropped.Swap(0); dropped > 0 {
			x.log.Warn("traces were dropped, because the collector is too slow", "engagements", dropped)
		}
	}
}

func (x *Exporter) send(ctx context.Context, spans []*tracepb.Span) error {
	body, mediaType, err := x.encode(spans)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, x.post(ctx, body, mediaType) }, backoff.WithMaxElapsedTime(retryFor))
	return err
}

// encode makes a TracesData, which is encoded as the service's request is.
func (x *Exporter) encode(spans []*tracepb.Span) (body []byte, mediaType string, err error) {
	resource := new(resourcepb.Resource)
	for _, key := range slices.Sorted(maps.Keys(x.settings.resource)) {
		resource.Attributes = append(resource.Attributes, text(key, x.settings.resource[key]))
	}
	data := &tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource: resource, ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "greenroom"}, Spans: spans}},
	}}}
	if x.settings.json {
		for _, span := range spans {
			span.TraceId, span.SpanId, span.ParentSpanId = asHex(span.TraceId), asHex(span.SpanId), asHex(span.ParentSpanId)
		}
		mediaType = "application/json"
		body, err = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(data)
	} else {
		mediaType = "application/x-protobuf"
		body, err = proto.Marshal(data)
	}
	if err != nil || !x.settings.gzip {
		return body, mediaType, err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write(body)
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), mediaType, err
}

// asHex returns the bytes whose base64 is an id's hex: OTLP wants hex, and protojson writes base64.
func asHex(id []byte) []byte {
	data, _ := base64.StdEncoding.DecodeString(hex.EncodeToString(id)) // Ids have an even length, and hex digits are base64's too.
	return data
}

func (x *Exporter) post(ctx context.Context, body []byte, mediaType string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.settings.url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	for name, value := range x.settings.headers {
		request.Header.Set(name, value)
	}
	if request.Header.Set("Content-Type", mediaType); x.settings.gzip {
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := x.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // The address may hold a key.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // So that the connection is used again.
	err = fmt.Errorf("the collector answered HTTP %d", response.StatusCode)
	switch response.StatusCode {
	case http.StatusOK, http.StatusAccepted, http.StatusNoContent:
		return nil
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
			return errors.Join(err, backoff.RetryAfter(seconds))
		}
		return err
	default:
		return backoff.Permanent(err)
	}
}
