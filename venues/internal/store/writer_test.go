package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

func TestQueuedWritesShareACommit(t *testing.T) {
	url := dbtest.New(t, "sqlite")
	synctest.Test(t, func(t *testing.T) {
		s, proceed := open(t, url), make(chan struct{})
		var writers sync.WaitGroup
		writers.Go(func() { s.write(func(*Tx) error { <-proceed; return nil }) })
		synctest.Wait()

		transactions := map[*Tx]int{}
		for range 20 {
			writers.Go(func() { s.write(func(tx *Tx) error { transactions[tx]++; return addToken(tx) }) })
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		is(t, s.Write(cancelled, addToken), context.Canceled)
		synctest.Wait()
		close(proceed)
		writers.Wait()
		equal(t, len(transactions), 1)
		equal(t, s.tokens(), 20)
	})
}

func TestConcurrentWritesAreEachStoredOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		var writers sync.WaitGroup
		for i := range 200 {
			writers.Go(func() { // Half of them repeat an id, and fail.
				_ = s.Write(t.Context(), func(tx *Tx) error { return errors.Join(addToken(tx), addMessage(room, fmt.Sprint(i/2), noon)(tx)) })
			})
		}
		writers.Wait()
		equal(t, s.tokens(), 100)
	})
}

func TestAFailingWriteDoesNotFailItsGroup(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		refused, taken := errors.New("refused"), addMessage(room, "1", noon)
		s.write(taken)
		results := s.group(
			addToken,
			func(tx *Tx) error { return errors.Join(addToken(tx), refused) },
			func(tx *Tx) error { panic(fmt.Sprint("boom ", addToken(tx))) },
			func(tx *Tx) error { return errors.Join(addToken(tx), taken(tx)) },
			func(tx *Tx) error { _ = taken(tx); _ = addToken(tx); return nil },
			addToken,
		)
		check(t, errors.Join(results[0], results[5]))
		is(t, results[1], refused)
		errorContains(t, results[2], "boom")
		for _, err := range results[1:5] {
			if err == nil || errors.Is(err, ErrUnavailable) {
				t.Fatalf("a write's own error gave %v", err)
			}
		}
		equal(t, s.tokens(), 2)
		s.write(addToken)
	})
}

func TestCloseWaitsForAWriteThatHasBegun(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		closed := make(chan error, 1)
		s.write(func(tx *Tx) error {
			go func() { closed <- s.Close() }()
			<-s.writer.running.Done()
			return addToken(tx)
		})
		check(t, <-closed)
		is(t, s.Write(t.Context(), addToken), ErrClosed)
		equal(t, open(t, s.url).tokens(), 1)
	})
}

func TestAFullDisk(t *testing.T) {
	s, ctx := open(t, dbtest.New(t, "sqlite")), t.Context()
	s.sql("CREATE TABLE filler AS SELECT zeroblob(400000)")
	// The limit belongs to a connection, and the writer replaces its own after an error.
	pages, full := s.column("PRAGMA page_count"), s.writer.session.dialect
	full.begin = "PRAGMA max_page_count = " + pages + "; " + full.begin

	large := func(tx *Tx) error { return tx.Enqueue(OutboxItem{Data: []byte(awkwardText)}) }
	results := s.group(addToken, large, func(tx *Tx) error { _ = large(tx); _ = addToken(tx); return nil })
	check(t, results[0])
	is(t, results[1], ErrUnavailable)
	is(t, results[2], ErrUnavailable)
	equal(t, s.tokens(), 1)

	errorContains(t, s.Write(ctx, large), "full")
	errorContains(t, s.Healthy(ctx), "full")

	s.sql("DROP TABLE filler")
	check(t, s.Healthy(ctx))
	equal(t, s.column("SELECT id FROM blobs"), "")
	s.write(large)
	equal(t, len(must(s.OutboxItems(ctx))), 1)
}
