package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

var soakLength = flag.Duration("soak", 0, "how long TestSoak runs")

// TestSoak opens ten standard engagements a second, each for a new person, in the sandbox and in
// channels and threads of Discord and Slack. That is far more than GitHub may be sent, so the
// record's backlog grows throughout.
func TestSoak(t *testing.T) {
	if *soakLength == 0 {
		t.Skip("-soak gives its length")
	}
	const samples, tolerance = 40, 1.15
	model, people := fakemodel.New(t, rig.Standard, fakemodel.Unrecorded), newCrashPeople(t, newCrashRandom(0), 0)
	endpoints, venues := people.yaml()
	const noLimit = "limits: {tokensPerDay: 0}" // The default would last two minutes.
	venues = strings.NewReplacer("  conversation:", "  "+noLimit+"\n      conversation:", ", conversation:", ", "+noLimit+", conversation:").Replace(venues)
	g := rig.NewSite(t, rig.GitHubYAML(rig.NewGitHub(t).URL)+endpoints+rig.ModelsYAML(model)+venues).Serve()

	warmUp := fillPageCache(t, g)

	readings := map[string][]float64{"process_resident_memory_bytes": nil, "go_goroutines": nil}
	for traffic, sampling := time.Tick(100*time.Millisecond), time.Tick(*soakLength/samples); len(readings["go_goroutines"]) < samples; {
		select {
		case <-traffic:
			people.request()
			people.useSandbox(g)
		case <-sampling:
			page := g.AwaitStatus("/metrics", http.StatusOK)
			for name := range readings {
				readings[name] = append(readings[name], soakReading(t, page, name))
			}
		}
	}

	awaitCalls(t, model, 5*(warmUp+len(people.requests)))
	g.Stop()
	t.Logf("%d engagements in %v", len(people.requests), *soakLength)
	for name, all := range readings {
		var medians []float64
		for quarter := range slices.Chunk(all, samples/4) {
			medians = append(medians, slices.Sorted(slices.Values(quarter))[len(quarter)/2])
		}
		t.Logf("%s, the median of each quarter: %.0f", name, medians)
		if medians[3] > medians[1]*tolerance { // The first quarter is for settling.
			t.Errorf("%s grew", name)
		}
	}
}

// fillPageCache stores more than the 16 MiB that SQLite keeps in memory, which the traffic alone
// would take minutes to fill. It returns how many engagements that took.
func fillPageCache(t *testing.T, g *rig.Gateway) (engagements int) {
	t.Helper()
	for ; engagements < 32; engagements++ {
		file := rig.Upload{Name: "filler.bin", Data: bytes.Repeat([]byte{byte(engagements)}, 700<<10)}
		wantSuccess(t, g, g.Send(rig.Room, rig.Input{User: fmt.Sprint("filler", engagements), Text: "Keep it", Attachments: []rig.Upload{file}}).Engagements[0])
	}
	return engagements
}

func soakReading(t *testing.T, page, name string) float64 {
	t.Helper()
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(page)
	if line == nil {
		t.Fatalf("/metrics lacks %s", name)
	}
	reading, err := strconv.ParseFloat(line[1], 64)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}
