package fakemodel

import (
	"fmt"
	"net/http"
	"slices"
)

// pieces cuts a text into at most eight deltas.
func pieces(text string) (parts []string) {
	runes := []rune(text)
	for part := range slices.Chunk(runes, max(3, (len(runes)+7)/8)) {
		parts = append(parts, string(part))
	}
	return parts
}

func (d dialect) writeStream(w http.ResponseWriter, call Call, r Reply, whole object) {
	events, broken := d.stream(whole), r.Cut || r.Stall || r.Then != nil
	if broken {
		events = events[:len(events)/2]
	}
	if r.Then != nil {
		events = append(events, d.streamError(*r.Then))
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	if d.api == Ollama {
		w.Header().Set("Content-Type", "application/x-ndjson")
	}
	for i, event := range events {
		if r.Pace != nil {
			w.(http.Flusher).Flush()
			r.Pace(i, len(events))
		}
		switch d.api {
		case Ollama:
			fmt.Fprintf(w, "%s\n", encode(event))
		case OpenAI:
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		default:
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		}
	}
	if d.api == OpenAI && !broken {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
	w.(http.Flusher).Flush()
	if r.Stall {
		<-call.Context.Done()
	}
}
