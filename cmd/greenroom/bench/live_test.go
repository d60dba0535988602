package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// BenchmarkFirstWords times an answer from the model's first delta, which comes after previews have
// begun, until the platform has its first words.
func BenchmarkFirstWords(b *testing.B) {
	for _, setup := range rig.SeparateBots {
		b.Run(setup.Platform, func(b *testing.B) {
			c, firstDelta, seen := rig.NewCommunity(b, setup), make(chan time.Time, 1), make(chan struct{})
			model := fakemodel.New(b, func(call fakemodel.Call) fakemodel.Reply {
				time.Sleep(3500 * time.Millisecond) // Slack's limit on posts then has room again.
				return fakemodel.Reply{Text: rig.MailOf(call) + strings.Repeat(" word", 40), Pace: func(sent, total int) {
					switch sent {
					case 0:
						firstDelta <- time.Now()
					case total / 2:
						<-seen
					}
				}}
			})
			rig.NewSite(b, c.YAML(model, rig.Live, "replyIn: thread")).Serve()
			var took []time.Duration
			for b.Loop() {
				mark := fmt.Sprint("mark", len(took), "x")
				c.Write(c.Channel, mark+" @planner")
				c.AwaitPost(mark)
				took = append(took, time.Since(<-firstDelta))
				seen <- struct{}{}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(quantile(took, 0.5), "median-ms")
			if b.ReportMetric(quantile(took, 1), "max-ms"); slices.Max(took) > 300*time.Millisecond {
				b.Error("the first words took over 300 ms")
			}
		})
	}
}

// BenchmarkQuickAnswer counts the platform's requests for an answer that takes under two seconds.
func BenchmarkQuickAnswer(b *testing.B) {
	for _, setup := range rig.SeparateBots {
		b.Run(setup.Platform, func(b *testing.B) {
			off, on := requestsPerAnswer(b, setup), requestsPerAnswer(b, setup, rig.Live)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(on, "requests")
			if b.ReportMetric(off, "requests-not-live"); on > off {
				b.Error("live costs requests")
			}
		})
	}
}

func requestsPerAnswer(b *testing.B, setup rig.Setup, settings ...string) float64 {
	c := rig.NewCommunity(b, setup)
	g := rig.NewSite(b, c.YAML(fakemodel.New(b, func(fakemodel.Call) fakemodel.Reply {
		return fakemodel.Reply{Text: rig.Answer, Pace: func(_, total int) { time.Sleep(1500 * time.Millisecond / time.Duration(total)) }}
	}), settings...)).Serve()
	var requests atomic.Int64
	if c.Discord != nil {
		c.Until("the slash command", func() bool { return c.Discord.HasCommand(c.Bots["planner"]) })
		c.Discord.Observe(func(e fakediscord.Exchange) {
			if e.Method != "GET" {
				requests.Add(1)
			}
		})
	} else {
		c.Slack.OnCall(func(call fakeslack.Call) (none fakeslack.Failure) {
			if strings.HasPrefix(call.Method, "chat.") || strings.HasPrefix(call.Method, "reactions.") {
				requests.Add(1)
			}
			return none
		})
	}
	for i := range b.N {
		c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: c.Address("planner") + " hello"})
		c.AwaitPosts(i + 1)
	}
	g.Stop()
	return float64(requests.Load()) / float64(b.N)
}
