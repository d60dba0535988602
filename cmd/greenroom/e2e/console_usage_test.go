package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

func TestConsoleShowsUsageAndFeedback(t *testing.T) {
	t.Parallel()
	site := rig.NewSiteOn(t, "", withPrice(rig.SandboxYAML(fakemodel.New(t, pricedTeam), "limits: {usdPerDay: 0.5, usdPerMonth: 10}")))
	g := site.Serve()
	b := openBrowser(t)
	b.visit(g.URL + "/usage")
	b.awaitText(".empty h2", "Nothing was used in these days")

	g.AwaitIdle(g.Say("operator", "@builder Draft a login page"))
	b.visit(g.URL + "/")
	b.click(`[data-rating="up"]`)
	b.await(`[data-rating]`, "ariaPressed", "true", "false")
	b.click(`[data-rating="down"]`)
	b.await(`[data-rating]`, "ariaPressed", "false", "true")
	b.visit(g.URL + "/")
	b.await(`[data-rating]`, "ariaPressed", "false", "true")

	site.Write("agents/builder/system.md", "You play builder\nBe brief.")
	g.Signal(syscall.SIGHUP)
	g.AwaitLog("reloaded", 1)
	g.AwaitIdle(g.Say("<b>ann</b>", "@builder Draft a logout page"))
	db := dbtest.Connect(t, site.Database())
	for day := 1; day < 20; day++ {
		n := day * 37 % 11
		_, err := db.Exec(fmt.Sprintf(`INSERT INTO usage_totals VALUES ('%s', 'room', 'bob', 'planner', 'fake', CAST('"Bob"' AS BLOB), 9, %d, %[2]d, 0, 0, 0, 0, 0, %d, 0, 1, 9000, 30000)`,
			time.Now().UTC().AddDate(0, 0, -day).Format(time.DateOnly), n*20_000, n*40_000))
		if err != nil {
			t.Fatal(err)
		}
	}

	b.visit(g.URL + "/usage?since=20d")
	b.awaitText("#rows tbody th", "Bob", "<b>ann</b>", "operator")
	b.awaitText(".chart .limit", "┄ limit $0.50 a day", "┄ limit 2,000,000 a day")
	b.awaitText("#versions tbody td:nth-of-type(5)", "0", "1")
	b.inspect("usage")
	b.click(`#versions a[href*="feedback=down"]`)
	b.awaitText(".request a", "@builder Draft a login page")
	b.inspect("workrooms-feedback")
}
