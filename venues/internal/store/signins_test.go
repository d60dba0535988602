package store

import (
	"testing"
	"time"
)

func TestARevokedSignInIsKeptUntilItsEnd(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		s.write(func(tx *Tx) error { return tx.RevokeSignIn("ended", time.Now().Add(-time.Hour)) })
		for range 2 {
			s.write(func(tx *Tx) error { return tx.RevokeSignIn("current", time.Now().Add(time.Hour)) })
		}
		equal(t, must(s.RevokedSignIns(t.Context())), []string{"current"})
	})
}
