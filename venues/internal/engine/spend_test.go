package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const limited = `
ai:
  models:
    default: {model: a, baseUrl: "http://unused.invalid", maxOutputTokens: 900, concurrency: 6, price: {input: 2, output: 10, cacheRead: 0.2}}
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      members: [{agent: planner}, {agent: builder}, {agent: reviewer}]
      access: {admins: [admin]}
      limits: {messagesPerMinute: 0, %s}
`

// provider answers at random, fails often, and keeps its own bill.
type provider struct {
	g *enginetest.Gateway
	// misjudged makes inputs larger than the gateway's estimate.
	misjudged bool

	mu     sync.Mutex
	random *rand.Rand
	// billed and excess are by person, and under "" for all. excess is the part that estimates missed.
	billed, excess map[string]event.Charge
}

var requestText = regexp.MustCompile(`request \d+\.`)

func (p *provider) intN(n int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.random.IntN(n)
}

func (p *provider) bill(person string, u agents.Usage, missed int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fresh := u.InputTokens - u.CacheReadTokens
	for _, key := range []string{"", person} {
		p.billed[key] = p.billed[key].Plus(event.Charge{
			Tokens: fresh + u.CacheReadTokens/10 + u.OutputTokens, MicroUSD: 2*fresh + u.CacheReadTokens/5 + 10*u.OutputTokens,
		})
		p.excess[key] = p.excess[key].Plus(event.Charge{Tokens: missed, MicroUSD: 2 * missed})
	}
}

func (p *provider) complete(ctx context.Context, req agents.Request) (agents.Response, error) {
	var s *engagement.State
	request := requestText.FindString(fmt.Sprint(req.Messages))
	for _, open := range p.g.Engine.OpenIn("room") {
		if strings.HasSuffix(open.Root().Text, request) {
			s = open
		}
	}
	if s == nil || s.Member(req.Agent).Turn == nil || s.Member(req.Agent).Turn.ModelCall == nil {
		return agents.Response{}, context.Canceled // It was stopped before the request left.
	}
	person, estimate, most := string(s.Principal.ID), s.Member(req.Agent).Turn.ModelCall.InputTokens, min(req.MaxOutputTokens, 900)
	var missed int64
	if p.misjudged {
		missed = int64(p.intN(50))
	}
	for attempt := 1; ; attempt++ {
		usage := agents.Usage{InputTokens: estimate + missed, OutputTokens: most}
		select {
		case <-time.After(time.Duration(p.intN(3000)) * time.Millisecond):
		case <-ctx.Done():
			p.bill(person, usage, missed)
			return agents.Response{}, ctx.Err()
		}
		failed := []agents.Billing{agents.BilledAll, agents.BilledInput, agents.BilledNothing, "", "", "", "", ""}[p.intN(8)]
		switch failed {
		case "":
			usage.OutputTokens, usage.CacheReadTokens = 1+int64(p.intN(int(most))), int64(p.intN(2))*estimate/2
			p.bill(person, usage, missed)
			response := agents.Response{Text: "Done."}
			if tool := []string{"ask", "delegate", "tell", "", ""}[p.intN(5)]; tool != "" && len(req.Tools) > 0 {
				argument := map[string]string{"ask": "question", "delegate": "brief", "tell": "message"}[tool]
				response = enginetest.Call(tool, fmt.Sprintf(`{"agent":%q,%q:"part %d"}`, []string{"builder", "reviewer"}[p.intN(2)], argument, p.intN(1e6)))
			}
			response.Usage = usage
			return response, nil
		case agents.BilledInput:
			p.bill(person, agents.Usage{InputTokens: usage.InputTokens}, missed)
		case agents.BilledAll:
			p.bill(person, usage, missed)
		default:
		}
		if attempt == 3 || req.BeforeRetry(failed, agents.ErrUnavailable) != nil {
			return agents.Response{Billed: failed}, agents.ErrUnavailable
		}
	}
}

func TestNoLimitIsPassedByMoreThanTheErrorOfEstimates(t *testing.T) {
	limits := []struct {
		name     event.Limit
		yaml     string
		most     int64
		personal bool
	}{
		{event.TokensPerDay, "60000", 60_000, false},
		{event.TokensPerPersonPerDay, "12000", 12_000, true},
		{event.USDPerDay, "0.2", 200_000, false},
		{event.USDPerPersonPerDay, "0.04", 40_000, true},
		{event.USDPerMonth, "0.15", 150_000, false},
	}
	for seed := range uint64(10) {
		limit := limits[seed/2]
		t.Run(fmt.Sprint(limit.name, seed), func(t *testing.T) {
			t.Parallel()
			p := &provider{misjudged: seed%2 == 1, random: rand.New(rand.NewPCG(seed, 1)), billed: map[string]event.Charge{}, excess: map[string]event.Charge{}}
			enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(limited, string(limit.name)+": "+limit.yaml), Model: p.complete}, func(g *enginetest.Gateway) {
				p.g = g
				for i := range 60 {
					m := g.Message(fmt.Sprint("person", p.intN(5)), fmt.Sprintf("@planner request %d.", i))
					m.Location.Thread = adapters.ThreadID(m.ID)
					id := g.Receive(m)
					switch time.Sleep(time.Duration(p.intN(400)) * time.Millisecond); p.intN(20) {
					case 0:
						g.Crash()
					case 1:
						g.Must(g.Engine.Send(engagement.Stop{}, id))
					}
				}
				time.Sleep(time.Hour)
				for _, s := range g.Engine.OpenIn("room") {
					if s.Phase() == engagement.Running {
						g.Errorf("%s is stuck, with %v pending", s.ID, s.Pending())
					}
				}
				var highest int64
				for person, billed := range p.billed {
					if (person != "") == limit.personal {
						used, allowed := limit.name.Of(billed), limit.most+limit.name.Of(p.excess[person])
						if highest = max(highest, used); used > allowed {
							g.Errorf("%q was billed %d, and the limit with the error is %d", person, used, allowed)
						}
					}
				}
				if highest < limit.most*7/10 {
					g.Errorf("only %d of %d was used, so the limit was not tested", highest, limit.most)
				}
			})
		})
	}
}

// costing answers at once, for 2,000 tokens.
func costing(_ context.Context, req agents.Request) (agents.Response, error) {
	response := agents.Response{Text: "Done."}
	if mail := req.Messages[len(req.Messages)-1].Mail; mail != nil && mail.Text == "@planner ask" {
		response = enginetest.Call("escalate", `{"reason":"Which?"}`)
	}
	response.Usage = agents.Usage{InputTokens: 1900, OutputTokens: 100}
	return response, nil
}

func TestAtALimit(t *testing.T) {
	t.Parallel()
	// With a history, a request can be admitted and then be too long to pay for, and bob would ask for ever.
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(limited, "tokensPerDay: 20000") + "      historyTokens: 0\n", Model: costing}, func(g *enginetest.Gateway) {
		asked := g.Say("ann", "@planner ask")
		for g.Say("bob", "@planner work") != "" {
			g.Crash()
		}
		g.WantLastPost("This room has reached its limit of 20,000 tokens a day, which lifts at midnight UTC.")
		posts := g.Posts("room")
		if g.Say("cat", "lunch?"); len(g.Posts("room")) != len(posts) {
			g.Error("someone who addressed nobody was told of the limit")
		}
		if warnings := slices.DeleteFunc(posts, func(m store.Message) bool { return !strings.Contains(m.Text, "80%") }); len(warnings) != 1 {
			g.Errorf("the warnings are %v", warnings)
		}

		if g.Say("ann", "@planner the blue one") != asked || g.State(asked).Ending.Outcome != event.Exhausted {
			g.Error("the answer was not taken")
		}
		g.WantLastPost("I stopped because this room has reached its limit")

		time.Sleep(24 * time.Hour)
		g.Say("bob", "@planner work")
		g.WantLastPost("Done.")
	})
}

func TestOnlyAdminsLearnOfSpendingInDirectChats(t *testing.T) {
	t.Parallel()
	for _, scene := range []string{"room", `"*"`} {
		yaml := strings.Replace(fmt.Sprintf(limited, "tokensPerDay: 20000"), "sceneId: room", "sceneType: private, sceneId: "+scene, 1)
		enginetest.Run(t, enginetest.Options{YAML: yaml, Model: costing}, func(g *enginetest.Gateway) {
			for range 12 {
				m := g.Message("bob", "@planner work")
				m.Private, m.Bot = true, "planner-bot"
				g.Receive(m)
				g.Crash()
			}
			g.WantLastPost("I have reached a limit, which lifts at midnight UTC.")
			told := slices.DeleteFunc(g.Posts("room"), func(m store.Message) bool { return !strings.Contains(m.Text, "20,000") })
			if len(told) != 1 || told[0].Location.Scene != "@room/admin" || !strings.Contains(told[0].Text, "80%") {
				g.Errorf("with the scene %s, the limit is named in %v", scene, told)
			}
		})
	}
}

func TestAMonthlyLimitLastsForTheMonth(t *testing.T) {
	t.Parallel()
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(limited, "usdPerMonth: 0.02"), Model: costing}, func(g *enginetest.Gateway) {
		for range 10 {
			g.Say("bob", "@planner work")
			time.Sleep(24 * time.Hour)
			_, err := g.Store.Sweep(g.Context(), time.Now().Add(-time.Hour), func(store.Engagement) ([]store.OutboxItem, error) { return nil, nil })
			g.Must(err)
			g.Crash()
		}
		g.Say("bob", "@planner work")
		g.WantLastPost("$0.02 a month, which lifts when the next month begins")
		time.Sleep(21 * 24 * time.Hour)
		g.Say("bob", "@planner work")
		g.WantLastPost("Done.")
	})
}

func TestPeopleTakeTurnsAtAModel(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		for i := range 6 {
			request := g.Message("ann", "one of many")
			request.Location.Thread = adapters.ThreadID(strconv.Itoa(i))
			g.Receive(request)
		}
		bobs := g.Say("bob", "just this")
		for range 3 {
			m.replies <- "done"
		}
		if g.State(bobs).Ending == nil {
			g.Error("bob waits behind all of ann's requests")
		}
	})
}

func TestAVenueCannotTakeAnothersPlaces(t *testing.T) {
	t.Parallel()
	two := strings.Replace(oneAtATime, "venues: [", "venues: [{id: other, conversation: {platform: sandbox, sceneId: other}, members: [{agent: planner}]}, ", 1)
	enginetest.Run(t, enginetest.Options{YAML: two, Model: costing}, func(g *enginetest.Gateway) {
		g.Say("ann", "@planner ask")
		g.Say("bob", "@planner work")
		if room, other := g.Engine.Capacity("room"), g.Engine.Capacity("other"); room != 7499 || other != 7500 {
			g.Errorf("the venues may open %d and %d", room, other)
		}
	})
}
