// Package bench measures the built binary over its routes, with a local model that answers at once.
package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// newSite has the default settings, but for the limits that would refuse or queue the load.
func newSite(b *testing.B, m *model, venues int) *rig.Site {
	b.Helper()
	var yaml strings.Builder
	fmt.Fprintf(&yaml, "ai:\n  models:\n    default: {baseUrl: %q, model: fake, concurrency: 64}\n  venues:\n", m.url)
	for i := range venues {
		fmt.Fprintf(&yaml, `    - id: %s
      conversation: {platform: sandbox, sceneId: %[1]s}
      members: [{agent: planner}, {agent: builder}, {agent: reviewer}]
      limits: {messagesPerMinute: 0, tokensPerDay: 1000000000000}
`, venueID(i))
	}
	return rig.NewSite(b, yaml.String())
}

func venueID(i int) string { return fmt.Sprint("room-", i) }

// conversation is one person in one venue.
type conversation struct {
	g      *rig.Gateway
	venue  string
	cursor int64
}

// ask sends a request, and returns how long it took until the answer could be read in the room.
func (c *conversation) ask(request string) time.Duration {
	began := time.Now()
	c.g.Send(c.venue, rig.Input{User: "ann", Text: request})
	for {
		var page struct{ Messages []rig.Message }
		c.g.Get(fmt.Sprintf("/api/venues/%s/messages?after=%d&wait=60s", c.venue, c.cursor), &page)
		last := page.Messages[len(page.Messages)-1]
		if c.cursor = last.Cursor; last.Text == rig.Answer || last.Text == largeAnswer {
			return time.Since(began)
		}
	}
}

// join returns a conversation that has read all that its venue holds.
func join(g *rig.Gateway, venue string) *conversation {
	var page struct{ Cursor int64 }
	g.Get("/api/venues/"+venue+"/messages?after=now", &page)
	return &conversation{g, venue, page.Cursor}
}

// quantile returns a quantile of the samples, in milliseconds.
func quantile(samples []time.Duration, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return millis(sorted[int(q*float64(len(sorted)-1))])
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// procFigure reads a figure of the gateway's process from a file of /proc.
func procFigure(b *testing.B, g *rig.Gateway, file, pattern string) float64 {
	b.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", g.PID(), file))
	if err != nil {
		b.Skip("this needs Linux's /proc:", err)
	}
	var sum float64
	for _, field := range regexp.MustCompile(pattern).FindStringSubmatch(string(text))[1:] {
		n, err := strconv.ParseFloat(field, 64)
		if err != nil {
			b.Fatal(err)
		}
		sum += n
	}
	return sum
}

// residentMB is in millions of bytes, for VmRSS (now) or VmHWM (the most so far).
func residentMB(b *testing.B, g *rig.Gateway, field string) float64 {
	b.Helper()
	return procFigure(b, g, "status", field+`:\s+(\d+) kB`) * 1024 / 1e6
}

// cpuTime is user and system time together, in the kernel's ticks of 10 ms.
func cpuTime(b *testing.B, g *rig.Gateway) time.Duration {
	b.Helper()
	return time.Duration(procFigure(b, g, "stat", `\) (?:\S+ ){11}(\d+) (\d+)`)) * 10 * time.Millisecond
}
