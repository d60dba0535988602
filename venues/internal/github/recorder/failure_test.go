package recorder_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

func TestALostAnswerIsFoundEvenIfTheListLags(t *testing.T) {
	for _, name := range []string{"open", "comment"} {
		withRig(t, func(t *testing.T, r *rig) {
			r.lag = 2 * time.Second
			r.fail(name, 1, errLost)
			p := r.open().consult().finish().commit()
			r.start()
			r.flush()
			r.wantRecord(p, 3, completed)
			if looks := r.callsOf("find"); len(looks) != 2 {
				t.Errorf("%s: looked %d times", name, len(looks))
			}
		})
	}
}

func TestAnAttemptedCommentNeverFolds(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.fail("comment", 8, errTransient)
		p := r.open().consult().consult().finish().commit()
		r.start()
		r.flush()
		if got := r.wantRecord(p, 5, completed); len(got.posts) != 4 || strings.Contains(got.posts[1].text, "### 2.") {
			t.Errorf("want the first comment as it was, then a digest:\n%s", got.text())
		}
	})
}

func TestARateLimitPostponesEverythingAndSpendsNoAttempt(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.fail("open", 1, &adapters.RateLimitError{RetryAfter: 20 * time.Second})
		p := r.open().consult().finish().commit()
		r.open().consult().commit()
		r.start()
		r.pass(19 * time.Second)
		if first := r.outbox()[0]; first.Attempts != 0 || first.State != store.Waiting || len(r.callsOf("open")) != 1 {
			t.Errorf("got %+v after %v", first, r.calls)
		}
		r.flush()
		r.wantRecord(p, 3, completed)
		if looks := r.callsOf("find"); len(looks) > 0 {
			t.Errorf("looked for what was certainly not written: %v", looks)
		}
	})
}

func TestAStuckIssueBacksOffAndHoldsUpNoOther(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.options.WriteInterval = 0
		r.failWith(func(_ context.Context, c call) error {
			if c.name == "comment" && c.issue == 1 {
				return errTransient
			}
			return nil
		})
		stuck := r.open().consult().escalate().commit()
		r.start()
		r.pass(5 * time.Minute)
		tries := r.callsOf("comment")
		if wait := r.callsOf("find")[0].at.Sub(tries[0].at); wait > time.Second {
			t.Errorf("the first retry began after %s", wait)
		}
		if gap := tries[len(tries)-1].at.Sub(tries[len(tries)-2].at); gap != 30*time.Second {
			t.Errorf("the last two attempts were %s apart", gap)
		}

		other := r.open().consult().finish().commit()
		r.pass(time.Second)
		r.wantRecord(other, 3, completed)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := r.recorder.Flush(ctx); !errors.Is(err, context.DeadlineExceeded) || r.outbox()[0].LastError != errTransient.Error() {
			t.Errorf("Flush gave %v, with %+v", err, r.outbox()[0])
		}
		r.failWith(nil)
		r.flush()
		r.wantRecord(stuck, 3, blocked)
	})
}

func TestARefusalHoldsTheRecordUntilItIsRetried(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.fail("comment", 1, errRefused)
		p := r.open().consult().commit()
		r.start()
		r.flush()
		p.finish().commit()
		other := r.open().consult().finish().commit()
		r.flush()
		r.wantRecord(other, 3, completed)
		left := r.outbox()
		for _, item := range left {
			if item.State != store.GivenUp || item.LastError != errRefused.Error() {
				t.Errorf("not given up: %+v", item)
			}
		}
		if len(left) != 3 || strings.Count(r.log.String(), errRefused.Fix) != 1 {
			t.Errorf("%d items are left, and the log is:\n%s", len(left), &r.log)
		}
		r.retry()
		r.flush()
		r.wantRecord(p, 3, completed)
		if looks := r.callsOf("find"); len(looks) != 2 {
			t.Errorf("want two looks for the one attempted comment, got %v", looks)
		}
	})
}

func TestALabelsFailureCostsNoComment(t *testing.T) {
	for _, failure := range []error{errRefused, errTransient} {
		withRig(t, func(t *testing.T, r *rig) {
			r.fail("state", -1, failure)
			p := r.open().escalate()
			p.Answer("Blue.")
			p.finish().commit()
			r.start()
			r.pass(20 * time.Second)
			r.wantRecord(p, 3, adapters.IssueState{Label: "agent:in-progress"})
			if left := r.outbox(); len(left) != 1 {
				t.Errorf("want only the latest state left, got %+v", left)
			}
			r.failWith(nil)
			r.retry()
			r.flush()
			r.wantRecord(p, 3, completed)
		})
	}
}

func TestAFailingStoreIsWaitedOut(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		p := r.open().consult().finish().commit()
		r.must(r.sql(breakStore))
		r.start()
		r.pass(time.Minute)
		if len(r.issues) > 0 {
			t.Error("wrote without noting the attempt")
		}
		r.failWith(func(_ context.Context, c call) error {
			if c.name == "open" {
				return r.sql(breakStore)
			}
			return nil
		})
		for range 2 {
			r.must(r.sql(fixStore))
			r.pass(time.Minute)
		}
		r.wantRecord(p, 3, completed)
	})
}

func TestAWriteInFlightGetsAFewSeconds(t *testing.T) {
	for takes, left := range map[time.Duration]int{2 * time.Second: 2, time.Hour: 3} {
		withRig(t, func(t *testing.T, r *rig) {
			r.options.AllowPublic = true
			r.failWith(func(ctx context.Context, _ call) error {
				select {
				case <-time.After(takes):
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
			r.open().consult().commit()
			r.start()
			synctest.Wait()
			began := time.Now()
			r.stop()
			if took := time.Since(began); took > 3*time.Second || len(r.outbox()) != left {
				t.Errorf("a write of %s: stopped after %s, leaving %+v", takes, took, r.outbox())
			}
		})
	}
}

// A kill is a recorder that stores nothing more from the moment of a call, and is then replaced.
func TestNothingIsLostOrRepeated(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				r.lag = time.Second
				var plays []*play
				for range 3 {
					p := r.open().consult().escalate()
					p.Answer("Blue.")
					plays = append(plays, p.consult().finish().commit())
				}
				random, killed := rand.New(rand.NewPCG(seed, 0)), make(chan error, 1)
				errs := []error{errTransient, errRefused, &adapters.RateLimitError{RetryAfter: 15 * time.Second}, nil, nil, nil, nil, nil}
				r.failWith(func(_ context.Context, c call) error {
					if random.IntN(6) == 0 && len(killed) == 0 {
						killed <- r.sql(breakStore)
					}
					if c.writes() && random.IntN(5) == 0 {
						return errLost
					}
					return errs[random.IntN(len(errs))]
				})
				r.start()
				for deadline := time.Now().Add(time.Hour); len(r.outbox()) > 0 && time.Now().Before(deadline); {
					if r.pass(5 * time.Second); len(killed) > 0 {
						r.stop()
						r.must(errors.Join(<-killed, r.sql(fixStore)))
						r.start()
					} else {
						r.retry()
					}
				}
				for _, p := range plays {
					r.wantRecord(p, 7, completed)
				}
			})
		})
	}
}

func TestAFailureThatLastsIsLoggedAsAnErrorOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.failWith(func(context.Context, call) error { return errTransient })
		r.open().consult().commit()
		r.start()
		r.pass(30 * time.Second)
		if strings.Contains(r.log.String(), "level=ERROR") {
			t.Errorf("a short outage is an error:\n%s", &r.log)
		}
		r.pass(10 * time.Minute)
		if log := r.log.String(); strings.Count(log, "level=ERROR") != 1 || !strings.Contains(log, "keeps failing") {
			t.Errorf("want one error in:\n%s", log)
		}
	})
}
