package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// BenchmarkRemoteAsk times a request with one ask, by turns with the builder in the same process
// and in another.
func BenchmarkRemoteAsk(b *testing.B) {
	const token = "the-benchmarks-token"
	model := newModel(b)
	serve := func(mailbox string) *rig.Gateway {
		site := newSite(b, model, 1)
		site.Write("venues.yaml", site.Read("venues.yaml")+"\na2a: {mailbox: {"+mailbox+"}}\n")
		return site.Serve()
	}
	far := serve(fmt.Sprintf("expose: [{agent: builder, token: %s}]", token))
	near := serve(fmt.Sprintf("remotes: [{agent: builder, url: %q, token: %s}]", far.URL+"/a2a/builder", token))
	local, remote := join(serve(""), venueID(0)), join(near, venueID(0))
	for range warmUp {
		local.ask(oneAsk)
		remote.ask(oneAsk)
	}
	if got, _ := model.calls(0); got != 2*3*warmUp {
		b.Fatalf("%d requests took %d model calls, want 3 each", 2*warmUp, got)
	}

	var locals, remotes []time.Duration
	addedCPU := func() time.Duration { return cpuTime(b, near) + cpuTime(b, far) - cpuTime(b, local.g) }
	before := addedCPU()
	for b.Loop() {
		locals, remotes = append(locals, local.ask(oneAsk)), append(remotes, remote.ask(oneAsk))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(locals, 0.5), "local-ms")
	b.ReportMetric(quantile(remotes, 0.5), "remote-ms")
	b.ReportMetric(quantile(remotes, 0.5)-quantile(locals, 0.5), "added-ms")
	b.ReportMetric(millis(addedCPU()-before)/float64(len(remotes)), "added-cpu-ms")
}
