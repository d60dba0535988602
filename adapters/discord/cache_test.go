package discord

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestCacheIsBoundedInSizeAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache[int, int]()
		loads := 0
		get := func(key int) int {
			n, _ := c.get(t.Context(), key, nil, func() (int, error) { loads++; return loads, nil })
			return n
		}
		if first, second := get(0), get(0); first != second {
			t.Errorf("a fresh value was loaded twice")
		}
		time.Sleep(cacheTTL)
		if get(0) != 2 {
			t.Errorf("an old value was not loaded again")
		}
		for key := range 3 * cacheSize {
			if get(key); c.Len() > cacheSize {
				t.Fatalf("the cache holds %d entries", c.Len())
			}
		}
	})
}

func TestCacheSharesOnlySuccessfulLoads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache[string, int]()
		loads, results := make(chan error), make(chan error, 4)
		get := func(ctx context.Context) {
			_, err := c.get(ctx, "key", nil, func() (int, error) { return 1, <-loads })
			results <- err
		}
		for range 3 {
			go get(t.Context())
		}
		synctest.Wait()
		if n, _ := c.get(t.Context(), "other", nil, func() (int, error) { return 2, nil }); n != 2 {
			t.Errorf("another key has the value %d", n)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		get(ctx)
		failure := errors.New("failed")
		loads <- failure
		synctest.Wait()
		loads <- nil
		for _, want := range []error{context.DeadlineExceeded, failure, nil, nil} {
			if err := <-results; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}
