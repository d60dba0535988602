package connection_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
)

var (
	errSilent    = errors.New("no ping came")
	errForbidden = &adapters.PermanentError{Cause: "no right", Fix: "grant it"}
	up           = connection.Status{Up: true}
)

func TestASilentSocketIsNotReadyUntilItIsReplaced(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.wantStatus(up)
		w.cut(errSilent)
		w.wantStatus(connection.Status{Problem: errSilent.Error()})
		w.write("", "meanwhile")
		pass(time.Second)
		w.wantStatus(up)
		w.wantAdmitted("meanwhile")
	})
}

func TestADayOfFailuresStaysUnderDiscordsLogins(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.change(func() { w.refusal = errSilent })
		w.cut(errSilent)
		pass(24 * time.Hour)
		w.change(func() {
			if w.refusal = nil; w.attempts >= 1000 {
				t.Errorf("%d attempts in a day", w.attempts)
			}
		})
		pass(3 * time.Minute)
		w.wantStatus(up)

		pass(time.Hour) // A connection that has lasted starts the waits afresh.
		w.cut(errSilent)
		pass(time.Second)
		w.wantStatus(up)
	})
}

func TestARateLimitOnConnectingIsObeyed(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		limit := &adapters.RateLimitError{RetryAfter: time.Hour}
		w.cut(limit)
		pass(time.Hour - time.Second)
		w.wantStatus(connection.Status{Problem: limit.Error()})
		pass(time.Second)
		w.wantStatus(up)
	})
}

func TestAPermanentErrorIsNotTriedAgain(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.cut(errForbidden)
		w.supervisor.Refresh()
		pass(time.Hour)
		w.wantStatus(connection.Status{Stopped: true, Problem: "no right: grant it"})
	})
}

func TestALiveMessageSkipsNoBacklogThatCouldNotBeRead(t *testing.T) {
	for name, test := range map[string]struct{ unreadable, thread adapters.ThreadID }{
		"at the top level":                 {"", ""},
		"in a new thread":                  {"A", "A"},
		"in a thread of an unread channel": {"", "A"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(_ *testing.T, w *world) {
				w.stop()
				w.write(test.thread, "missed")
				w.unreadable[test.unreadable] = errSilent
				w.start()
				w.say(test.thread, "live")
				w.wantAdmitted("live")
				w.change(func() { clear(w.unreadable) })
				pass(time.Second)
				w.wantAdmitted("live", "missed")
			})
		})
	}
}

func TestANewThreadSurvivesACrashAfterItsChannelWasRead(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.stop()
		w.write("A", "below")
		w.write("", "above")
		w.unreadable["A"] = errSilent
		w.start()
		w.wantAdmitted("above")
		w.stop()
		clear(w.unreadable)
		w.start()
		w.wantAdmitted("above", "below")
	})
}

func TestAThreadThatIsRefusedHoldsUpNoOtherAndIsAskedForOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.stop()
		w.write("A", "hidden")
		w.write("B", "shown")
		w.unreadable["A"], w.reads = errForbidden, nil
		w.start()
		w.say("A", "live")
		pass(time.Hour)
		w.wantAdmitted("shown", "live")
		if got := fmt.Sprintf("%q", w.reads); got != `["" "A" "B"]` {
			t.Errorf("read %s", got)
		}
	})
}

func TestOnlyRecentThreadsAreReadAtOnceAndTheRestBeforeTheirNextMessage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var said []string
		for i := range 201 {
			said = append(said, fmt.Sprint("T", i))
			w.say(adapters.ThreadID(said[i]), said[i])
		}
		w.write("T0", "missed")
		w.say("", "later") // The channel now shows nothing new, as with a reply under an old message.
		w.stop()
		w.reads = nil
		w.start()
		if len(w.reads) != 1+200 {
			t.Errorf("%d reads, want the channel and 200 threads", len(w.reads))
		}
		w.say("T0", "live")
		w.wantAdmitted(append(said, "later", "missed", "live")...)
	})
}

func TestABotThatIsLetInLateStillCatchesUp(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.stop()
		w.unreadable[""] = errForbidden
		w.start()
		w.write("", "missed")
		w.change(func() { clear(w.unreadable) })
		pass(time.Minute)
		w.say("", "live")
		w.wantAdmitted("missed", "live")
	})
}

func TestASlowFetchDelaysOnlyItsThreadAndItsOwnEdit(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.say("T1", "@planner why?")
		edited := w.history[0]
		edited.Location.Thread, edited.Text = "", "@planner why not?"
		w.events <- func(to adapters.Listener) error { return to.Update(t.Context(), adapters.Edited, edited, func() {}) }
		w.say("T1", "and then")
		w.say("T2", "elsewhere")
		w.wantAdmitted("elsewhere")
		pass(10 * time.Second)
		w.wantAdmitted("elsewhere", "@planner why not?", "and then")
	})
}

func TestASlowDownloadDelaysOnlyItsThread(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		slow, acked := w.write("T1", "@planner read this"), make(chan struct{})
		slow.Files = []adapters.File{{Name: "notes.txt", Fetch: func(context.Context, int64) ([]byte, error) {
			time.Sleep(20 * time.Second)
			return []byte("notes"), nil
		}}}
		w.events <- func(to adapters.Listener) error { return to.Deliver(t.Context(), slow, func() { close(acked) }) }
		w.say("T1", "and then")
		w.say("T2", "elsewhere")
		w.wantAdmitted("elsewhere")
		select {
		case <-acked:
			t.Fatal("it was acknowledged before it was stored")
		default:
		}
		pass(30 * time.Second) // Its thread's root is fetched first.
		<-acked
		w.wantAdmitted("elsewhere", "@planner read this", "and then")
	})
}
