package delivery_test

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/store"
)

func TestAMinuteOfFailuresOnlyDelays(t *testing.T) {
	inWorld(t, func(w *world) {
		calls := 0
		w.fail(func(string, string, adapters.Part) error {
			calls++
			return errUnavailable
		})
		w.say("planner", "", "one two")
		w.say("builder", "", "three")
		w.after(time.Minute)
		w.fail(nil)
		if calls > 12 {
			w.Errorf("%d calls in a minute are no backoff", calls)
		}
		w.after(10*time.Second, "planner:one", "planner:two", "builder:three")
		w.wantItems()
	})
}

func TestARateLimitIsWaitedOutInItsThreadAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(nil, &adapters.RateLimitError{RetryAfter: 300 * time.Millisecond})
		w.say("planner", "A", "one two three")
		w.say("planner", "B", "other")
		w.after(299*time.Millisecond, "planner:one", "planner:other")
		w.after(time.Millisecond, "planner:one", "planner:other", "planner:two", "planner:three")
	})
}

func TestALostAnswerIsNoRepeatEvenAfterARestart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(errLostAnswer)
		w.say("planner", "", "one two")
		w.kill()
		w.start()
		w.after(time.Minute, "planner:one", "planner:two")
		w.wantItems()
	})
}

func TestAnEarlierPostWithTheSameTextIsNotMistakenForALostOne(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(nil, errUnavailable)
		w.say("planner", "", "yes yes")
		w.after(time.Minute, "planner:yes", "planner:yes")
	})
}

func TestABotThatMayNotLookSendsAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(errUnavailable)
		w.say("planner", "", "one")
		w.fail(func(method, _ string, _ adapters.Part) error { return map[string]error{"Find": errForbidden}[method] })
		w.after(time.Minute, "planner:one")
	})
}

func TestARetryFindsAPostThatOthersHaveOvertaken(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(errLostAnswer)
		w.say("planner", "", "one")
		w.fail(func(string, string, adapters.Part) error { return errForbidden })
		w.after(time.Minute, "planner:one")
		w.wantItems(store.GivenUp)

		w.fail(nil)
		w.say("planner", "", "two")
		w.retry()
		w.after(time.Minute, "planner:one", "planner:two")
		w.wantItems()
	})
}

func TestALaterPostWithTheSameTextDoesNotStandInForOneGivenUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(errForbidden)
		w.say("planner", "", "yes")
		w.after(time.Minute)
		w.say("planner", "", "yes")
		w.retry()
		w.after(time.Minute, "planner:yes", "planner:yes")
		w.wantItems()
	})
}

func forbid(bots ...string) func(string, string, adapters.Part) error {
	errs := map[string]error{}
	for _, bot := range bots {
		errs[bot] = errForbidden
	}
	return func(_, bot string, _ adapters.Part) error { return errs[bot] }
}

func TestTheEntryCarriesTheWordsAndExplainsOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.fail(forbid("builder"))
		w.say("builder", "", "one two")
		w.say("builder", "A", "three")
		w.fail(nil)
		w.say("builder", "", "four")
		w.after(0, "planner/builder:one", "planner/builder:two", "planner:notice", "planner/builder:three", "builder:four")
	})
}

func TestWhatNobodyCanPostWaitsForItsOwnBot(t *testing.T) {
	inWorld(t, func(w *world) {
		w.fail(forbid("builder", "planner"))
		w.say("builder", "", "one")
		w.after(time.Hour)
		w.wantItems(store.GivenUp)

		w.fail(forbid("planner"))
		w.retry()
		w.after(time.Minute, "builder:one")
		w.wantItems()
	})
}

func TestNoOtherBotEntersADirectChat(t *testing.T) {
	inWorld(t, func(w *world) {
		direct := delivery.Route{Bot: "builder"}
		w.sayBy(direct, "planner", "one")
		w.fail(forbid("builder"))
		w.sayBy(direct, "builder", "two")
		w.after(time.Minute, "builder/planner:one")
		w.wantItems(store.GivenUp)
	})
}

func TestAnEndpointThatIsGoneLosesNoWords(t *testing.T) {
	inWorld(t, func(w *world) {
		w.say("reviewer", "", "one")
		w.after(0, "planner/reviewer:one", "planner:notice")
	})
}

func TestAThreadThatWeOpenIsCaughtUpOnFromItsStart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sayBy(delivery.Route{Location: adapters.Location{Thread: "0000"}, ThreadTitle: "A request"}, "planner", "one two")
		cursor, err := w.store.Cursor(w.Context(), adapters.Location{Platform: "slack", Scene: "C1", Thread: "0000"})
		if err != nil || cursor.Last != "0000" {
			w.Errorf("the cursor is %+v (%v), want one at the request", cursor, err)
		}
	})
}
