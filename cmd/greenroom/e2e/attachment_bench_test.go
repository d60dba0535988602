package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// BenchmarkLargeAttachment passes a new file of 25 MiB from the workspace, through SQLite, to a reader
// in the sandbox. Standard engagements run one after another meanwhile, and as many with no file on
// its way. The model answers at once, so their latency is all the gateway's.
func BenchmarkLargeAttachment(b *testing.B) {
	sender := toolPlan{"sender": {useTool("attach_file", "path", "large.bin")}}
	model := fakemodel.New(b, func(call fakemodel.Call) fakemodel.Reply {
		if rig.AgentOf(call) == "sender" {
			return sender.respond(call)
		}
		return rig.Standard(call)
	}, fakemodel.Unrecorded)
	site := rig.NewSite(b, rig.SandboxYAML(model, "limits: {messagesPerMinute: 0, tokensPerDay: 1000000000000}", "historyTokens: 0", openWorkspace)+
		"    - {id: files, conversation: {platform: sandbox, sceneId: files}, members: [{agent: sender}], "+openWorkspace+", limits: {messagesPerMinute: 0, tokensPerDay: 1000000000000}}\n"+
		"  tools: {"+openWorkspace+"}\n")
	site.Agent("sender", `{"tools": ["*"]}`)
	g := site.Serve()
	engage := func() time.Duration {
		start := time.Now()
		if e := g.AwaitIdle(g.Say("ann", "Plan it")); e.Outcome != "Success" {
			b.Fatalf("ended as %s", e.Outcome)
		}
		return time.Since(start)
	}
	engage()

	var quiet, busy []time.Duration
	var cursor int64
	file := make([]byte, agents.MaxAttachmentBytes)
	for b.Loop() {
		b.StopTimer()
		rand.Read(file)
		site.Write("work/large.bin", string(file))
		b.StartTimer()

		g.Send("files", rig.Input{User: "bob", Text: "Send it"})
		arrived := make(chan error, 1)
		go func() { arrived <- receiveLargeFile(g, &cursor) }()
		for len(arrived) == 0 {
			busy = append(busy, engage())
		}
		if err := <-arrived; err != nil {
			b.Fatal(err)
		}

		b.StopTimer()
		for len(quiet) < len(busy) {
			quiet = append(quiet, engage())
		}
		b.StartTimer()
	}
	slices.Sort(quiet)
	slices.Sort(busy)
	middle := len(busy) / 2
	b.ReportMetric(quiet[middle].Seconds()*1000, "quiet-p50-ms")
	b.ReportMetric(busy[middle].Seconds()*1000, "busy-p50-ms")
	b.ReportMetric(busy[len(busy)-1].Seconds()*1000, "busy-max-ms")
	b.ReportMetric(float64(busy[middle])/float64(quiet[middle]), "busy/quiet")
}

// receiveLargeFile downloads the next file that is posted in the venue "files".
func receiveLargeFile(g *rig.Gateway, cursor *int64) error {
	for {
		_, body, err := g.TryRequest(http.MethodGet, fmt.Sprintf("/api/venues/files/messages?after=%d&wait=60s", *cursor), "")
		var page struct{ Messages []rig.Message }
		if err != nil || json.Unmarshal([]byte(body), &page) != nil || len(page.Messages) == 0 {
			return errors.Join(fmt.Errorf("no file came: %s", body), err)
		}
		last := page.Messages[len(page.Messages)-1]
		if *cursor = last.Cursor; len(last.Attachments) == 0 {
			continue
		}
		_, file, err := g.TryRequest(http.MethodGet, last.Attachments[0].URL, "")
		if err == nil && len(file) != agents.MaxAttachmentBytes {
			err = fmt.Errorf("%d bytes came", len(file))
		}
		return err
	}
}
