package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// ErrLost means that another gateway has taken the database over.
var ErrLost = errors.New("another gateway has taken the database over")

var errNotRenewed = unavailable(errors.New("its lease has not been renewed"))

// Lost is closed once another gateway has taken the database over. This one must then exit.
// On SQLite that never happens.
func (s *Store) Lost() <-chan struct{} {
	if s.lease == nil {
		return nil
	}
	return s.lease.lost
}

// Held returns nil if no other gateway can be serving the database. Call it right before any
// side effect outside the database.
//
// It costs no I/O. If the lease may have expired, it waits for a renewal, ErrLost, ErrClosed or
// the end of ctx. On SQLite it always returns nil.
func (s *Store) Held(ctx context.Context) error {
	if s.lease == nil {
		return nil
	}
	return s.lease.held(ctx)
}

// lease is one gateway's exclusive right to a database on a server. Each takeover starts a new epoch.
type lease struct {
	settings
	db  *gorm.DB
	now string

	epoch          int64
	validity       atomic.Pointer[validity]
	lost, released chan struct{}
	loseOnce       sync.Once
}

// validity is a time until which the lease is certainly ours. renewed is closed when a later one replaces it.
type validity struct {
	until   time.Time
	renewed chan struct{}
}

// covers checks both clocks: the monotonic one stops while a machine sleeps, and the wall clock can be set back.
func (v *validity) covers(now time.Time) bool {
	return now.Before(v.until) && now.Round(0).Before(v.until.Round(0))
}

// extend records a renewal, counted from when it was requested. The last fifth of the term is a
// margin for work that began just after Held returned.
func (l *lease) extend(requested time.Time) {
	if last := l.validity.Swap(&validity{requested.Add(l.leaseTerm * 4 / 5), make(chan struct{})}); last != nil {
		close(last.renewed)
	}
}

// status returns nil if the lease is certainly ours right now.
func (l *lease) status() error {
	switch {
	case isClosed(l.lost):
		return ErrLost
	case isClosed(l.released):
		return ErrClosed
	case !l.validity.Load().covers(time.Now()):
		return errNotRenewed
	default:
		return nil
	}
}

func (l *lease) held(ctx context.Context) error {
	for {
		renewed := l.validity.Load().renewed
		if err := l.status(); !errors.Is(err, errNotRenewed) {
			return err
		}
		select {
		case <-renewed:
		case <-l.lost:
		case <-l.released:
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", errNotRenewed, ctx.Err())
		}
	}
}

// keepRenewed renews the lease until release is called.
func (l *lease) keepRenewed() (release func() error) {
	ctx, stop := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		tick := time.NewTicker(l.leaseTerm / 10)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				l.renew(ctx)
			case <-l.lost:
				return
			case <-ctx.Done():
				return
			}
		}
	})
	return func() error {
		close(l.released)
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), l.leaseTerm/3)
		defer cancel()
		if err := l.db.WithContext(ctx).Exec("UPDATE lease SET expires_at = 0 WHERE epoch = ?", l.epoch).Error; err != nil {
			l.log.Warn("the database's lease is left to expire", "error", err)
		}
		return nil
	}
}

// renew succeeds even after the lease has expired, as in an outage, if nobody has taken it.
func (l *lease) renew(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, l.leaseTerm/3) // There is then time to try another connection.
	defer cancel()
	requested := time.Now()
	renewal := l.db.WithContext(ctx).Exec("UPDATE lease SET expires_at = "+l.now+" + ? WHERE epoch = ? AND expires_at <> 0",
		l.leaseTerm.Milliseconds(), l.epoch)
	if l.checkEpoch(renewal.RowsAffected, renewal.Error) == nil {
		l.extend(requested)
	}
}

// fence lets a transaction commit only in our epoch, and stores its number for wasCommitted.
// It locks the lease, so a takeover comes either before it or after the transaction's end.
func (l *lease) fence(s *session, commit int64) error {
	var found int64
	err := cmp.Or(s.run("UPDATE lease SET last_commit = ? WHERE epoch = ?", []any{commit, l.epoch}, &outcome{rows: &found}), s.flush())
	return l.checkEpoch(found, err)
}

// checkEpoch returns ErrLost if an update did not find our epoch.
func (l *lease) checkEpoch(found int64, err error) error {
	if err != nil || found > 0 {
		return err
	}
	l.loseOnce.Do(func() { close(l.lost) })
	return ErrLost
}

// wasCommitted reports whether our latest fenced transaction was committed. If the server is still
// committing it, the row lock makes this wait.
func (l *lease) wasCommitted(ctx context.Context, commit int64) (bool, error) {
	var row struct{ Epoch, LastCommit, FormerCommit int64 }
	if err := l.db.WithContext(ctx).Raw("SELECT epoch, last_commit, former_commit FROM lease FOR UPDATE").Scan(&row).Error; err != nil {
		return false, err
	}
	switch row.Epoch {
	case l.epoch:
		return row.LastCommit == commit, nil
	case l.epoch + 1:
		return row.FormerCommit == commit, nil
	default:
		return false, ErrLost
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
