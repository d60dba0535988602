package store

import (
	"errors"
	"testing"
	"time"
)

func TestAConnectionThatDiesDuringAWrite(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		p := newProxy(t, url)
		s := open(t, p.url)
		runsAtStart := 2
		if s.writer.session.dialect.batches() { // BEGIN is sent with the changes' statements.
			runsAtStart = 4
		}
		for name, c := range map[string]struct {
			words   string
			failure func(*link)
			// runs is how often a group of two runs its changes, in all.
			runs int
		}{
			"at the start":      {"BEGIN", (*link).cut, runsAtStart},
			"before the commit": {"COMMIT", (*link).cut, 4},
			"after the commit":  {"COMMIT", func(l *link) { l.answered.Store(new(l.cut)) }, 2},
			"while the commit is on its way": {"COMMIT", func(l *link) {
				l.client.Close()
				time.Sleep(300 * time.Millisecond) // The network's delay: the store checks the outcome meanwhile, and must wait.
			}, 2},
		} {
			t.Log(name)
			before, runs := s.tokens(), 0
			counted := func(tx *Tx) error { runs++; return addToken(tx) }
			p.on(c.words, c.failure)
			check(t, errors.Join(s.group(counted, counted)...))
			equal(t, runs, c.runs)
			equal(t, s.tokens(), before+2)
			s.write(addToken)
		}
	})
}

// writeInDoubt returns once a write's commit is stored, and its answer is lost in an outage.
func writeInDoubt(p *proxy, s testStore) <-chan error {
	result, out := make(chan error, 1), make(chan struct{})
	p.on("COMMIT", func(l *link) { l.answered.Store(new(func() { p.down(); close(out) })) })
	go func() { result <- s.Write(s.t.Context(), addToken) }()
	<-out
	return result
}

func TestAnOutageDuringACommit(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		p := newProxy(t, url)
		s := open(t, p.url)

		result := writeInDoubt(p, s)
		is(t, s.Write(t.Context(), addToken), ErrUnavailable)
		p.up()
		check(t, <-result)
		equal(t, s.tokens(), 1)

		result = writeInDoubt(p, s)
		check(t, s.Close())
		is(t, <-result, ErrInDoubt)
	})
}

func TestAnUnclearCommitIsResolvedAfterATakeover(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		p := newProxy(t, url)
		s := open(t, p.url, shortLease)
		result := writeInDoubt(p, s)
		next := open(t, url)
		next.write(addToken)
		next.write(addToken)
		p.up()
		check(t, <-result)
		equal(t, next.tokens(), 3)
	})
}

func TestAServerThatStopsAnswering(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		p := newProxy(t, url)
		shortTimeout := func(s *settings) { s.ioTimeout = 2 * time.Second }
		check(t, open(t, url).Close())
		s := open(t, p.url, shortLease, shortTimeout)
		s.write(addToken)

		p.freeze()
		results := make(chan error)
		go func() { results <- s.Write(t.Context(), addToken) }()
		go func() { results <- s.Ping(t.Context()) }()
		go func() { results <- errorOf(Open(t.Context(), p.url, shortTimeout)) }()
		for range 3 {
			if <-results == nil {
				t.Error("a frozen server answered")
			}
		}
		p.unfreeze()
		s.write(addToken)
		equal(t, s.tokens(), 2)
	})
}
