package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// BenchmarkEngagement does the store's share of five-call engagements: four reads and six writes each.
func BenchmarkEngagement(b *testing.B) {
	for _, kind := range []string{"sqlite", "postgres", "mysql"} {
		for _, people := range []int{1, 32} {
			b.Run(fmt.Sprintf("%s/people=%d", kind, people), func(b *testing.B) {
				s := open(b, dbtest.New(b, kind))
				var begun atomic.Int64
				var running sync.WaitGroup
				users := make([]simulatedUser, people)
				b.ResetTimer()
				for i := range users {
					p := &users[i]
					p.testStore, p.place = s, adapters.Location{Platform: "slack", Scene: "C1", Thread: adapters.ThreadID(fmt.Sprint(i))}
					running.Go(func() {
						for begun.Add(1) <= int64(b.N) {
							p.runEngagement()
						}
					})
				}
				running.Wait()
				var writes []time.Duration
				for _, p := range users {
					writes = append(writes, p.writes...)
				}
				slices.Sort(writes)
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "engagements/s")
				b.ReportMetric(writes[len(writes)/2].Seconds()*1000, "p50-ms/write")
				b.ReportMetric(writes[len(writes)*99/100].Seconds()*1000, "p99-ms/write")
			})
		}
	}
}

type simulatedUser struct {
	testStore
	place  adapters.Location
	writes []time.Duration
}

func (p *simulatedUser) runEngagement() {
	const calls = 5
	ctx, text, user := p.t.Context(), strings.Repeat("word ", 60), adapters.UserID(p.place.Thread)
	e := Engagement{ID: event.EngagementID(rand.Text()), Venue: "venue", State: "running", OpenedAt: time.Now(), Summary: Summary{Title: text[:80]}}
	say := func(tx *Tx, id string) error {
		return tx.AddMessage(Message{Location: p.place, ID: adapters.MessageID(id), Venue: e.Venue, At: time.Now(), Content: Content{Text: text}})
	}

	_, _ = p.Message(ctx, p.place, adapters.MessageID(e.ID))
	_, _ = p.Board(ctx, must(p.Participant(ctx, p.place, user)).LastEngagement)
	must(p.Recent(ctx, p.place, 0, math.MaxInt64, 32))
	p.timed(func(tx *Tx) error {
		return errors.Join(say(tx, string(e.ID)), tx.SaveParticipant(p.place, user, e.OpenedAt, Participant{LastEngagement: e.ID}),
			tx.Append(e.ID, records(1, event.Opened{}, event.MailSent{Text: text}, event.TurnStarted{}, event.ModelCalled{})),
			tx.AddEngagement(e, nil), addTokens(tx, e.OpenedAt, e.Venue, user, 1000))
	})
	for call := 1; call <= calls; call++ {
		e.Spent.ModelCalls++
		if call == calls {
			e.State, e.ClosedAt = "closed", time.Now()
		}
		p.timed(func(tx *Tx) error {
			err := errors.Join(
				tx.Append(e.ID, records(1+4*call, event.ModelAnswered{}, event.MailSent{Text: text}, event.TurnStarted{}, event.ModelCalled{})),
				tx.UpdateEngagement(e), addTokens(tx, e.OpenedAt, e.Venue, user, 1000))
			if call%2 == 1 {
				err = errors.Join(err, say(tx, fmt.Sprint(e.ID, call)))
			}
			return err
		})
	}
}

func (p *simulatedUser) timed(change func(*Tx) error) {
	began := time.Now()
	if err := p.Write(p.t.Context(), change); err != nil {
		p.t.Error(err)
	}
	p.writes = append(p.writes, time.Since(began))
}
