package recorder

import (
	"cmp"
	"context"
	"time"
)

// guest is a write from outside the outbox, which waits for its turn.
type guest struct {
	ctx   context.Context
	write func() error
	done  chan error
}

// Write makes one write to GitHub that cannot wait in the outbox, because it depends on what was
// just read. It keeps the pace of all other writes, and takes turns with them.
func (r *Recorder) Write(ctx context.Context, write func() error) error {
	g := guest{ctx, write, make(chan error, 1)}
	select {
	case r.guests <- g:
		return <-g.done
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Recorder) host(g guest) {
	sleep(g.ctx, time.Until(r.pace.next(time.Now())))
	err := cmp.Or(g.ctx.Err(), r.store.Held(g.ctx))
	if err == nil {
		err = g.write()
		r.pace.wrote(time.Now())
		r.pace.heed(err)
	}
	g.done <- err
}

// rest waits for news or an alarm, or hosts a guest who comes first.
func (r *Recorder) rest(ctx context.Context, alarm <-chan time.Time) {
	select {
	case g := <-r.guests:
		r.host(g)
	case <-alarm:
	case <-r.wake:
	case <-ctx.Done():
	}
}

func (r *Recorder) hostIfWaiting() {
	select {
	case g := <-r.guests:
		r.host(g)
	default:
	}
}
