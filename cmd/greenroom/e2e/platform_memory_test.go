package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// BenchmarkIdleBots reports the resident memory of a gateway with 50 venues on 10 bots, once every
// bot has connected and read its channels.
func BenchmarkIdleBots(b *testing.B) {
	const venues, bots = 50, 10
	for _, setup := range rig.SeparateBots {
		b.Run(setup.Platform, func(b *testing.B) {
			c := rig.NewCommunity(b, setup)
			var yaml strings.Builder
			yaml.WriteString("endpoints:\n")
			for i := range bots {
				name := fmt.Sprint("bot", i)
				yaml.WriteString(c.EndpointYAML(name, c.AddBot(name)))
			}
			yaml.WriteString(rig.ModelsYAML(fakemodel.New(b, rig.Standard)) + "  venues:\n")
			for i := range venues {
				fmt.Fprintf(&yaml, "    - {id: room%d, conversation: {platform: %s, sceneId: %q}, members: [{agent: planner, botEndpoint: bot%d}, "+
					"{agent: builder, botEndpoint: bot%d}, {agent: reviewer, botEndpoint: bot%d}]}\n",
					i, setup.Platform, c.AddChannel(fmt.Sprint("room", i)), i%bots, (i+1)%bots, (i+2)%bots)
			}
			site := rig.NewSite(b, yaml.String())
			var most float64
			for b.Loop() {
				g := site.Serve()
				most = max(most, idleBotsMegabytes(b, g.PID()))
				g.Stop()
			}
			b.ReportMetric(most, "resident-MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func idleBotsMegabytes(b *testing.B, pid int) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Skip("resident memory is read from Linux's /proc:", err)
	}
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}
