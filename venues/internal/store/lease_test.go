package store

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"
)

func shortLease(s *settings) { s.leaseTerm = 3 * time.Second }

// logLines passes on each line that is logged.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

// standBy returns once a gateway stands by. The function that it returns waits for its takeover.
func standBy(t *testing.T, url string) (takeover func() testStore) {
	log, opened := make(logLines, 100), make(chan *Store, 1)
	go func() {
		s, err := Open(t.Context(), url, shortLease, WithLogger(slog.New(slog.NewTextHandler(log, nil))))
		if err != nil {
			log <- err.Error()
		}
		opened <- s
	}()
	expect := func(words string) {
		if line := <-log; !strings.Contains(line, words) {
			t.Fatalf("the standby said %q, want %q", line, words)
		}
	}
	expect("standing by")
	return func() testStore {
		expect("took over")
		s := <-opened
		t.Cleanup(func() { check(t, s.Close()) })
		return testStore{s, t, url}
	}
}

// waitForExpiry waits until the store can no longer be sure of its lease.
func (r testStore) waitForExpiry() {
	for g := r.lease.validity.Load(); g.covers(time.Now()); g = r.lease.validity.Load() {
		<-time.After(time.Until(g.until))
	}
}

func cancelledContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestAStandbyTakesOverAfterClose(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		s := open(t, url, func(s *settings) { s.leaseTerm = time.Hour })
		takeover := standBy(t, url)
		s.write(addToken)
		check(t, s.Held(cancelledContext()))
		check(t, s.Close())
		is(t, s.Held(t.Context()), ErrClosed)
		equal(t, takeover().tokens(), 1)
	})
}

func TestOnlyOneOfSeveralStartingGatewaysGetsTheLease(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		const gateways = 4
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		log, served, refused := make(logLines, 100), make(chan *Store, gateways), make(chan error, gateways)
		for range gateways {
			go func() {
				if s, err := Open(ctx, url, WithLogger(slog.New(slog.NewTextHandler(log, nil)))); err != nil {
					refused <- err
					log <- err.Error()
				} else {
					served <- s
				}
			}()
		}
		s := <-served
		defer s.Close()
		for range gateways - 1 {
			<-log
		}
		cancel()
		for range gateways - 1 {
			is(t, <-refused, context.Canceled)
		}
	})
}

func TestAnIdleHolderKeepsItsLease(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		s := open(t, url, shortLease)
		ctx, cancel := context.WithTimeout(t.Context(), s.lease.leaseTerm*3/2)
		defer cancel()
		is(t, errorOf(Open(ctx, url, shortLease)), context.DeadlineExceeded)
		s.write(addToken)
	})
}

func TestAPausedHolderWritesNothingAfterATakeover(t *testing.T) {
	for name, words := range map[string]string{"between writes": "BEGIN", "with rows locked": "SET last_commit", "with the lease locked": "COMMIT"} {
		t.Run(name, func(t *testing.T) {
			eachServer(t, func(t *testing.T, url string) {
				p := newProxy(t, url)
				s := open(t, p.url, shortLease)
				takeover := standBy(t, url)

				result := make(chan error, 1)
				p.on(words, func(*link) { p.freeze() })
				go func() { result <- s.Write(t.Context(), addToken) }()
				next := takeover()
				is(t, s.Held(cancelledContext()), context.Canceled)
				next.write(addToken)

				p.unfreeze()
				is(t, <-result, ErrLost)
				<-s.Lost()
				is(t, s.Held(t.Context()), ErrLost)
				is(t, s.Healthy(t.Context()), ErrLost)
				is(t, s.Write(t.Context(), addToken), ErrLost)
				check(t, s.Close())
				equal(t, next.tokens(), 1)
				equal(t, next.column("SELECT epoch FROM lease WHERE expires_at > 0"), "2")
			})
		})
	}
}

func TestTheHolderKeepsItsLeaseThroughAnOutage(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		p := newProxy(t, url)
		s, ctx := open(t, p.url, shortLease), t.Context()
		s.write(addToken)

		p.down()
		is(t, s.Write(ctx, addToken), ErrUnavailable)
		is(t, s.Healthy(ctx), ErrUnavailable)
		s.waitForExpiry()
		is(t, s.Healthy(ctx), ErrUnavailable)
		is(t, s.Held(cancelledContext()), context.Canceled)
		testStore{t: t, url: url}.sql("UPDATE lease SET expires_at = 1")

		p.up()
		check(t, errors.Join(s.Held(ctx), s.Healthy(ctx)))
		s.write(addToken)
		equal(t, s.tokens(), 2)
		equal(t, s.column("SELECT epoch FROM lease"), "1")
	})
}
