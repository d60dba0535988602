package worker

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/jobs"
)

// workspace keeps a replica and its stored copy the same. Programs run in its folder without its lock.
type workspace struct {
	worker *Worker
	inUse  chan struct{}

	// replica is nil until it is filled. It is of the copy that was made for that engagement, from that base.
	replica agents.Replica
	madeFor agents.EngagementID
	base    string
	// version and unsaved are the stored copy's, as it was last read or written.
	version int64
	unsaved string
	// usedBy has each agents.Owner that has had a job in the replica.
	usedBy sync.Map
}

func (w *workspace) locked(ctx context.Context, do func() error) error {
	select {
	case w.inUse <- struct{}{}:
		defer func() { <-w.inUse }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *workspace) remove() {
	if w.replica == nil {
		return
	}
	if err := w.replica.Remove(); err != nil {
		w.worker.Logger.Warn("a working copy's folder could not be removed", "error", err)
	}
	w.replica = nil
	w.usedBy.Clear()
}

// enter records that a job's agent uses the replica. It reports whether that agent's last job was in another.
func (w *workspace) enter(c *jobs.Claim) (rebuilt bool) {
	_, known := w.usedBy.Swap(c.Owner, true)
	return c.WorkedBefore && !known
}

// load returns the folder, which then has all that is stored.
func (w *workspace) load(ctx context.Context, c *jobs.Claim) (dir string, err error) {
	err = w.locked(ctx, func() error {
		had := w.replica
		if err := w.read(ctx, c); err != nil {
			return err
		}
		if dir = w.replica.Dir(); w.replica == had {
			return nil
		}
		_, err := w.write(c, "", nil) // Setup may have changed files.
		return err
	})
	return dir, err
}

func (w *workspace) read(ctx context.Context, c *jobs.Claim) error {
	stored, version, err := c.Copy(ctx)
	if err != nil {
		return err
	}
	if w.replica == nil || w.madeFor != stored.Users[0] || w.base != stored.Base {
		settings := w.worker.settings.Load()
		if err := settings.checkDefinitions(c); err != nil { // The file may have been reloaded since the job began.
			return err
		}
		w.remove()
		if w.replica, err = settings.NewReplica(c.Owner); err != nil {
			return err
		}
		w.madeFor, w.base, w.version = stored.Users[0], stored.Base, -1
		if err := w.replica.Fill(ctx, c.Base(ctx, stored.Base)); err != nil {
			w.remove()
			return err
		}
	}
	if version == w.version {
		return nil
	}
	files, err := c.StoredFiles(ctx)
	if err == nil {
		err = w.replica.Apply(stored, files)
	}
	if err == nil {
		w.version, w.unsaved = version, stored.Unsaved
	}
	return err
}

// finisher makes a job's result. unsaved is empty, or why the copy's changes could not be stored.
type finisher func(content, unsaved string) jobs.Result

// save stores the folder's changes, and in the same commit the result, if there is one. It returns the
// copy's content, or "" if that is unknown. written is as for agents.Replica.Changes.
func (w *workspace) save(c *jobs.Claim, written string, finish finisher) (content string, err error) {
	err = w.locked(c.Alive(), func() (err error) {
		content, err = w.write(c, written, finish)
		return err
	})
	return content, err
}

func (w *workspace) write(c *jobs.Claim, written string, finish finisher) (content string, err error) {
	for replica := w.replica; replica != nil && replica == w.replica; {
		changes, unsaved := w.changes(c.Alive(), written)
		var result *jobs.Result
		if finish != nil {
			result = new(finish(changes.Content, unsaved))
		} else if len(changes.Put)+len(changes.Reverted) == 0 && unsaved == w.unsaved {
			return changes.Content, nil
		}
		if err = c.Save(w.version, changes, unsaved, result); err == nil {
			w.version, w.unsaved = w.version+1, unsaved
			changes.Stored()
			return changes.Content, nil
		}
		if errors.Is(err, jobs.ErrStale) {
			err = w.readAgain(c)
		}
		if err != nil {
			return "", err
		}
	}
	return "", errors.New("its working copy was replaced while it ran")
}

// readAgain does not wait for a copy that has been made anew for a later engagement.
func (w *workspace) readAgain(c *jobs.Claim) error {
	ctx, cancel := context.WithTimeout(c.Alive(), jobs.Term)
	defer cancel()
	return w.read(ctx, c)
}

// changes returns none if they cannot be stored, and then says why.
func (w *workspace) changes(ctx context.Context, written string) (changes agents.ReplicaChanges, unsaved string) {
	var err error
	for range 2 { // Another job's program may be writing.
		if changes, err = w.replica.Changes(ctx, written); err == nil {
			return changes, ""
		}
	}
	return agents.ReplicaChanges{Stored: func() {}}, strings.ToValidUTF8(w.worker.settings.Load().Mask.Text(err.Error()), "")
}
