package otlp

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// maxTextBytes is how much of each text a span holds.
const maxTextBytes = 4 << 10

// spansOf returns a span for each mail, with those of its model calls and tool runs below it. The request's is the root.
// Ids come from the engagement's. A direct chat's text is never included.
func spansOf(s *engagement.State, cfg *config.Config, content bool) []*tracepb.Span {
	b := builder{
		state: s, cfg: cfg, content: content && !s.IsPrivate(),
		mail: map[event.MailID]*tracepb.Span{}, under: map[agents.Name]event.MailID{}, calls: map[agents.Name]*tracepb.Span{},
		runs: map[event.CallID]*tracepb.Span{}, arguments: map[event.CallID]string{},
	}
	for _, b.record = range s.Journal {
		b.read()
	}
	root, end := b.mail[1], s.Ending
	root.EndTimeUnixNano = 0
	root.Attributes = append(root.Attributes, text("greenroom.engagement", string(s.ID)), text("greenroom.venue", s.Venue), text("greenroom.outcome", string(end.Outcome)))
	addUSD(root, s.Money())
	if !end.Succeeded() && root.Status == nil {
		fail(root, string(end.Cause))
	}
	for _, span := range b.spans {
		span.EndTimeUnixNano = cmp.Or(span.EndTimeUnixNano, b.now())
		span.Attributes = slices.DeleteFunc(span.Attributes, func(a *commonpb.KeyValue) bool { return a == nil })
	}
	return b.spans
}

type builder struct {
	state   *engagement.State
	cfg     *config.Config
	content bool
	record  event.Record

	spans []*tracepb.Span
	mail  map[event.MailID]*tracepb.Span
	// under is the mail that each agent works under, and calls is its latest model call.
	under     map[agents.Name]event.MailID
	calls     map[agents.Name]*tracepb.Span
	runs      map[event.CallID]*tracepb.Span
	arguments map[event.CallID]string
}

func (b *builder) read() {
	switch e := b.record.Event.(type) {
	case event.MailSent:
		b.mail[e.ID] = b.start("invoke_agent", string(e.To), cmp.Or(e.CausedBy, 1),
			text("gen_ai.agent.name", string(e.To)), text("gen_ai.provider.name", b.providerOf(e.To, "")), text("greenroom.mail.kind", string(e.Kind)),
			b.messages("gen_ai.input.messages", message{Role: "user", Parts: []part{{"text", cut(e.Text)}}}))
	case event.MailFinished:
		b.end(b.mail[e.Mail], b.messages("gen_ai.output.messages", message{"assistant", []part{{"text", cut(e.Text)}}, "stop"}))
		if e.Status != event.Answered {
			fail(b.mail[e.Mail], string(e.Status))
		}
	case event.TurnStarted:
		b.under[e.Agent] = e.Mail
	case event.ModelCalled:
		b.calls[e.Agent] = b.start("chat", e.ModelID, b.under[e.Agent], text("gen_ai.agent.name", string(e.Agent)), text("gen_ai.request.model", e.ModelID))
		b.calls[e.Agent].Kind = tracepb.Span_SPAN_KIND_CLIENT
	case event.ModelRetried:
		b.addEvent(b.calls[e.Agent], "greenroom.retry", number("greenroom.assumed_tokens", e.Charged.Tokens))
	case event.ModelAnswered:
		b.modelAnswered(e)
	case event.ModelFailed:
		b.endCall(e.Agent, "", e.CallDetails, e.Usage)
		fail(b.calls[e.Agent], string(e.Failure))
	case event.OutsideCalled:
		b.arguments[e.Call.ID] = e.Call.Arguments
	case event.ToolStarted:
		b.runs[e.Call] = b.start("execute_tool", e.Tool, b.under[e.Agent],
			text("gen_ai.tool.name", e.Tool), text("gen_ai.tool.call.id", string(e.Call)), b.words("gen_ai.tool.call.arguments", cut(b.arguments[e.Call])))
	case event.ToolAnswered:
		if run := b.runs[e.Call]; run != nil {
			if b.end(run, b.words("gen_ai.tool.call.result", cut(e.Text))); e.IsError {
				fail(run, "tool_error")
			}
		}
	case event.Refused:
		b.addEvent(b.mail[e.Mail], "greenroom.refused", text("greenroom.rule", string(e.Rule)))
	case event.QuestionPut:
		b.addEvent(b.mail[1], "greenroom.question_put")
	case event.QuestionAnswered:
		b.addEvent(b.mail[1], "greenroom.question_answered")
	}
}

func (b *builder) modelAnswered(e event.ModelAnswered) {
	reason := "stop"
	for _, call := range e.Calls {
		reason, b.arguments[call.ID] = "tool_call", call.Arguments
	}
	if e.Truncated {
		reason = "length"
	}
	reasons := &commonpb.AnyValue_ArrayValue{ArrayValue: &commonpb.ArrayValue{Values: []*commonpb.AnyValue{text("", reason).Value}}}
	b.endCall(e.Agent, e.Model, e.CallDetails, e.Usage)
	b.end(b.calls[e.Agent], text("gen_ai.response.model", e.ModelID), &commonpb.KeyValue{Key: "gen_ai.response.finish_reasons", Value: &commonpb.AnyValue{Value: reasons}},
		b.messages("gen_ai.output.messages", message{"assistant", []part{{"text", cut(e.Text)}}, reason}))
}

// endCall gives the standard attributes only to a usage that the provider reported.
func (b *builder) endCall(agent agents.Name, entry string, details event.CallDetails, u event.Usage) {
	span := b.calls[agent]
	b.end(span, text("gen_ai.provider.name", b.providerOf(agent, entry)), text("greenroom.prompt.hash", details.PromptHash))
	if u.Estimated {
		b.end(span, number("greenroom.estimated_tokens", u.Total()))
	} else if u.Total() > 0 {
		b.end(span, number("gen_ai.usage.input_tokens", u.Input), number("gen_ai.usage.output_tokens", u.Output),
			number("gen_ai.usage.cache_read.input_tokens", u.CacheRead), number("gen_ai.usage.cache_creation.input_tokens", u.CacheWrite))
	}
	if u.Total() > 0 {
		addUSD(span, event.Money{MicroUSD: u.Charge(details.Price).MicroUSD, Unpriced: details.Price == nil})
	}
}

// providerOf names the API of an entry of ai.models or, if there is no such entry, of the agent's.
func (b *builder) providerOf(agent agents.Name, entry string) string {
	model, known := b.cfg.AI.Models[entry]
	if a := b.cfg.Agents[agent]; !known && a != nil {
		model = b.cfg.AI.Models[a.Model]
	}
	return cmp.Or(strings.TrimSuffix(string(model.API), "-responses"), "greenroom")
}

func (b *builder) now() uint64 { return uint64(b.record.At.UnixNano()) }

func (b *builder) start(operation, subject string, under event.MailID, attributes ...*commonpb.KeyValue) *tracepb.Span {
	traceID, spanID := sha256.Sum256([]byte(b.state.ID)), sha256.Sum256(fmt.Append(nil, b.state.ID, "/", b.record.Seq))
	conversation := b.state.ID
	if b.state.Follows != nil {
		conversation = b.state.Follows.First
	}
	span := &tracepb.Span{
		TraceId: traceID[:16], SpanId: spanID[:8], ParentSpanId: b.mail[under].GetSpanId(), Name: strings.TrimSpace(operation + " " + subject),
		Kind: tracepb.Span_SPAN_KIND_INTERNAL, StartTimeUnixNano: b.now(),
		Attributes: append(attributes, text("gen_ai.operation.name", operation), text("gen_ai.conversation.id", string(conversation))),
	}
	b.spans = append(b.spans, span)
	return span
}

func (b *builder) end(span *tracepb.Span, attributes ...*commonpb.KeyValue) {
	span.EndTimeUnixNano, span.Attributes = b.now(), append(span.Attributes, attributes...)
}

func (b *builder) addEvent(span *tracepb.Span, name string, attributes ...*commonpb.KeyValue) {
	span.Events = append(span.Events, &tracepb.Span_Event{TimeUnixNano: b.now(), Name: name, Attributes: attributes})
}

// fail gives only the kind of failure, since an error's text may quote a message.
func fail(span *tracepb.Span, kind string) {
	span.Status, span.Attributes = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR}, append(span.Attributes, text("error.type", kind))
}

func addUSD(span *tracepb.Span, money event.Money) {
	if usd := money.USD(); usd != nil {
		span.Attributes = append(span.Attributes, &commonpb.KeyValue{Key: "greenroom.usd", Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: *usd}}})
	}
}

type message struct {
	Role         string `json:"role"`
	Parts        []part `json:"parts"`
	FinishReason string `json:"finish_reason,omitempty"`
}

type part struct {
	Type    string `json:"type"`
	Content string `json:"content"`
}

func (b *builder) messages(key string, m message) *commonpb.KeyValue {
	if !b.content || m.Parts[0].Content == "" {
		return nil
	}
	data, _ := json.Marshal([]message{m}) // It is only text.
	return text(key, string(data))
}

// words is text for what a person, a model or a tool wrote.
func (b *builder) words(key, value string) *commonpb.KeyValue {
	if !b.content {
		return nil
	}
	return text(key, value)
}

func cut(value string) string {
	if len(value) <= maxTextBytes {
		return value
	}
	return strings.ToValidUTF8(value[:maxTextBytes], "") + "…"
}

// text is nil for an empty value.
func text(key, value string) *commonpb.KeyValue {
	if value == "" {
		return nil
	}
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: strings.ToValidUTF8(value, "")}}}
}

func number(key string, value int64) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: value}}}
}
