package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
)

// The lease decides who migrates, so its table cannot come from a migration. It has one row.
// expires_at is on the database's clock, and is 0 once the holder has released it. last_commit is the
// number of the holder's last commit, and former_commit that of the holder before.
const createLease = `CREATE TABLE IF NOT EXISTS lease (
	id            INTEGER PRIMARY KEY,
	epoch         BIGINT NOT NULL,
	expires_at    BIGINT NOT NULL,
	last_commit   BIGINT NOT NULL,
	former_commit BIGINT NOT NULL
)`

// takeLease waits until the lease is free, takes it, and renews it until opened is closed.
func takeLease(ctx context.Context, d *dialect, set settings, opened *closers) (*lease, error) {
	_, db, err := d.connect(ctx, leasing, opened)
	if err != nil {
		return nil, err
	}
	// A standby that could never serve should fail now, not at the takeover.
	if err := checkSchema(ctx, d, db); errors.Is(err, errNewerSchema) {
		return nil, err
	}
	if err := ensureLease(db.WithContext(ctx)); err != nil {
		return nil, fmt.Errorf("create the lease: %w", err)
	}
	l := &lease{settings: set, db: db, now: d.now, lost: make(chan struct{}), released: make(chan struct{})}
	taken, err := l.take(ctx)
	switch {
	case err != nil || taken:
	case set.noStandby:
		err = ErrInUse
	default:
		err = l.standBy(ctx, d.name)
	}
	if err != nil {
		return nil, err
	}
	opened.add(l.keepRenewed())
	return l, nil
}

// ensureLease creates the lease's table and row. It ignores errors if the row then exists, since gateways that start together race.
func ensureLease(db *gorm.DB) error {
	exists := func() bool {
		var id int
		return db.Raw("SELECT id FROM lease").Scan(&id).RowsAffected > 0
	}
	if exists() {
		return nil
	}
	err := errors.Join(db.Exec(createLease).Error, db.Exec("INSERT INTO lease VALUES (1, 0, 0, 0, 0)").Error)
	if exists() {
		return nil
	}
	return err
}

// standBy polls until it takes the lease or ctx ends. It keeps polling through a database outage.
func (l *lease) standBy(ctx context.Context, name string) error {
	l.log.Info("standing by: another gateway holds the database's lease", "database", name)
	poll := time.NewTicker(l.leaseTerm / 50)
	defer poll.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-poll.C:
		}
		taken, err := l.take(ctx)
		if taken {
			l.log.Info("took over the database", "epoch", l.epoch)
			return nil
		}
		if err != nil && !failing && ctx.Err() == nil {
			l.log.Warn("the standby cannot reach the database", "error", err)
		}
		failing = err != nil
	}
}

// take starts a new epoch, if the last has expired.
func (l *lease) take(ctx context.Context) (bool, error) {
	db, expired := l.db.WithContext(ctx), "expires_at <= "+l.now
	var last int64
	if found := db.Raw("SELECT epoch FROM lease WHERE " + expired).Scan(&last); found.Error != nil || found.RowsAffected == 0 {
		return false, found.Error
	}
	requested := time.Now()
	taken := db.Exec("UPDATE lease SET epoch = epoch + 1, former_commit = last_commit, last_commit = 0, expires_at = "+l.now+
		" + ? WHERE epoch = ? AND "+expired, l.leaseTerm.Milliseconds(), last)
	if taken.Error != nil || taken.RowsAffected == 0 {
		return false, taken.Error
	}
	l.epoch = last + 1
	l.extend(requested)
	return true, nil
}
