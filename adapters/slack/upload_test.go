package slack

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
)

const (
	getURL   = "files.getUploadURLExternal"
	complete = "files.completeUploadExternal"
)

// deliver does as the gateway does, with a restart after each failure.
func (w *fixture) deliver(part adapters.Part, meanwhile func()) {
	w.t.Helper()
	since := adapters.Attempt{At: time.Now()}
	unsure := false
	for range 6 {
		var err error
		found := false
		if unsure {
			_, found, err = w.chat.Find(w.t.Context(), part, since)
		}
		if err == nil && !found {
			_, err = w.chat.Send(w.t.Context(), part)
		}
		switch errorKind(err) {
		case "done":
			return
		case "permanent":
			w.t.Fatal(err)
		case "transient":
			unsure = true
		}
		w.restartAs(w.bot)
		meanwhile()
	}
	w.t.Fatal("the part was never delivered")
}

// Every call of a delivery fails in turn, and then every call of the recovery as well.
func TestTextAndFilesAppearOnceWhicheverCallFails(t *testing.T) {
	const sendCalls, recoveryCalls = 7, 10
	failures := map[string]fakeslack.Failure{
		"before": outage, "after": lostResponse, "limited": rateLimited,
		"after an internal error": {Failure: chattest.Failure{LoseAnswer: true}, Code: "internal_error"},
	}
	for name, failure := range failures {
		for _, slack := range []string{"prompt", "slow to show files", "discarding uploads"} {
			t.Run(name+"/"+slack, func(t *testing.T) {
				for first := int32(1); first <= sendCalls; first++ {
					for second := first; second <= first+recoveryCalls; second++ {
						withFixture(t, func(t *testing.T, w *fixture) {
							var calls atomic.Int32
							w.OnCall(func(fakeslack.Call) fakeslack.Failure {
								if n := calls.Add(1); n == first || n == second {
									return failure
								}
								return fakeslack.Failure{}
							})
							release, meanwhile := func() {}, func() {}
							switch slack {
							case "slow to show files":
								release = w.HoldShares()
							case "discarding uploads":
								meanwhile = w.ExpireUploads
							}
							w.deliver(w.part("hello", notes, chart), meanwhile)
							release()
							if got := fmt.Sprint(w.shown()); got != "[hello [notes.txt] [chart.png]]" || calls.Load() <= first {
								t.Errorf("with calls %d and %d of %d broken, the room shows %s", first, second, calls.Load(), got)
							}
						})
					}
				}
			})
		}
	}
}

func TestARejectedFileIsNamedInThePost(t *testing.T) {
	const both = "hello\nCould not attach: notes.txt, chart.png"
	for name, tc := range map[string]struct {
		method  string
		failure fakeslack.Failure
	}{
		"no scope":    {getURL, fakeslack.Failure{Code: "missing_scope"}},
		"uploads off": {getURL, fakeslack.Failure{Code: "file_uploads_disabled"}},
		"too large":   {"upload", fakeslack.Failure{Status: 413}},
		"not shared":  {complete, fakeslack.Failure{Code: "posting_to_channel_denied"}},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, w *fixture) {
				w.fail(tc.method, tc.failure)
				part := w.part("hello", notes, chart)
				w.send(part)
				w.OnCall(nil)
				_, found, err := w.chat.Find(t.Context(), part, adapters.Attempt{})
				must(t, err)
				equal(t, found, true)
				equal(t, w.shown(), []string{both})
			})
		})
	}
	t.Run("empty", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			w.send(w.part("", adapters.Upload{Name: "<!here>.txt"}, notes))
			equal(t, w.shown(), []string{"Attached:\nCould not attach: &lt;!here&gt;.txt", "[notes.txt]"})
		})
	})
	t.Run("muted after a crash", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			w.fail(complete, outage)
			w.deliver(w.part("hello", notes, chart), func() {
				w.OnCall(nil)
				w.Mute(w.bot, w.room.Scene)
			})
			equal(t, w.shown(), []string{both})
		})
	})
}

func TestFilesComeFromThePersona(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		part := w.part("hello", notes)
		part.Persona = adapters.Persona{Name: "Builder", AvatarURL: "https://example.com/b.png"}
		w.send(part)
		var authors []string
		for _, p := range w.Posts() {
			authors = append(authors, p.Name+" "+p.AvatarURL)
		}
		equal(t, strings.Join(authors, ", "), "Builder https://example.com/b.png, Builder https://example.com/b.png")
	})
}
