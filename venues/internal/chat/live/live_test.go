package live_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

// long takes ten seconds to write.
const long = "a b c d e f g h i j k l m n o p q r s t."

func saying(text string) func(agents.Request, writer) agents.Response {
	return func(_ agents.Request, w writer) agents.Response { return w.say(text) }
}

func TestQuickWorkCostsOneRequest(t *testing.T) {
	for _, s := range []setup{{answer: saying("One two three.")}, {answer: saying(long), settings: "live: false"}} {
		inRoom(t, s, func(r *room) {
			id := r.write("ann", "", "hello")
			if statuses, _ := r.after(time.Minute); len(statuses) > 0 || r.requests != 1 {
				r.Errorf("%d requests showed %q", r.requests, r.versions)
			}
			if slices.ContainsFunc(r.State(id).Journal, func(r event.Record) bool { return event.Type(r.Event) == "shown_live" }) {
				r.Error("the journal says that something was live")
			}
		})
	}
}

func TestAnAnswerStreamsAcrossMessages(t *testing.T) {
	var prompt string
	inRoom(t, setup{answer: func(req agents.Request, w writer) agents.Response {
		prompt = req.Messages[0].Text
		return w.say(strings.Replace(long, "j ", "j |", 1))
	}}, func(r *room) {
		r.write("ann", "", "hello")
		statuses, others := r.after(2200 * time.Millisecond)
		r.want(statuses, "**Working** · 2s*…***planner** is thinking [Stop] [Details]")
		r.want(others, "a b c*…* …")
		r.write("bob", "", "meanwhile")
		if r.after(time.Second); strings.Contains(prompt, "a b c") || strings.Contains(prompt, "Working") {
			r.Errorf("a prompt holds what is live: %s", prompt)
		}
		r.write("bob", "", "!stop")
		_, others = r.after(5 * time.Second)
		r.want(slices.DeleteFunc(others, func(text string) bool { return strings.Contains(text, "bob") }), "a b c d e f g h i j ", "k *…*…")

		statuses, others = r.after(time.Minute)
		r.want(statuses, "Done · 10s*…*[Details]")
		r.want(slices.DeleteFunc(others, func(text string) bool { return strings.Contains(text, "bob") }), "a b c d e f g h i j ", "k l m n o p q r s t.")
		if r.write("bob", "", "again"); !strings.Contains(prompt, "s t.") {
			r.Errorf("the history lacks the answer: %s", prompt)
		}
	})
}

// teamwork has the planner think aloud, keep a todo and ask the builder. It takes about twenty seconds.
func teamwork(req agents.Request, w writer) agents.Response {
	switch {
	case req.Agent == "builder":
		return w.say("Drafted " + long)
	case len(req.Messages) > 2:
		return w.say("Here is the plan at last.")
	}
	response := w.say("Let me ask the builder about that first.")
	response.ToolCalls = slices.Concat(
		enginetest.Call("board_write", `{"key":"1","kind":"todo","content":"Draft *it*"}`).ToolCalls,
		enginetest.Call("ask", `{"agent":"builder","question":"Draft it"}`).ToolCalls)
	return response
}

func TestEachVisibilityShowsOnlyItsOwn(t *testing.T) {
	const progress = "**Working***…***planner** is waiting for builder\n**builder** is thinking\n\n☐ Draft \\*it\\* [Stop] [Details]"
	for visibility, want := range map[string]struct {
		working, done string
		during, last  []string
	}{
		"visible":   {progress, "Done · *…*", []string{"*…*Draft it", "**To planner:** Drafted*…* …"}, []string{"*…*Draft it", "*…*s t.", "Here is the plan at last."}},
		"summary":   {progress, "Done · *…*", nil, []string{"Here is the plan at last.*…*[Details]"}},
		"backstage": {"Working… [Stop]", "Done.", nil, []string{"Here is the plan at last."}},
	} {
		t.Run(visibility, func(t *testing.T) {
			inRoom(t, setup{answer: teamwork, settings: "visibility: " + visibility}, func(r *room) {
				r.write("ann", "", "plan")
				_, others := r.after(3 * time.Second)
				r.want(others, "Let me*…*")
				statuses, others := r.after(9 * time.Second)
				r.want(statuses, want.working)
				if r.want(others, want.during...); visibility != "visible" {
					r.wantNeverShown("Drafted")
				}
				statuses, others = r.after(time.Minute)
				r.want(statuses, want.done)
				r.want(others, want.last...)
			})
		})
	}
}

func TestASupersededPreviewIsReplaced(t *testing.T) {
	for name, supersede := range map[string]func(*room){
		"correction": func(r *room) { r.write("ann", "", "wait") },
		"crash":      func(r *room) { r.Crash() },
		"retry":      nil,
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			inRoom(t, setup{answer: func(_ agents.Request, w writer) agents.Response {
				if calls++; calls == 1 {
					if response := w.say("Old " + long); supersede != nil {
						return response
					}
					w.onDelta(agents.Delta{Restart: true})
				}
				return w.say("New " + long)
			}}, func(r *room) {
				r.write("ann", "", "hello")
				_, others := r.after(4 * time.Second)
				if r.want(others, "Old*…*"); supersede != nil {
					supersede(r)
				}
				_, others = r.after(10 * time.Second)
				r.want(others[len(others)-1:], "New*…*")
				statuses, others := r.after(time.Minute)
				r.want(statuses, "Done*…*[Details]")
				r.want(slices.DeleteFunc(others, func(text string) bool { return strings.HasPrefix(text, "Got it") }), "New "+long)
			})
		})
	}
}

func TestSilenceAndReasoningLeaveNothing(t *testing.T) {
	inRoom(t, setup{model: "deepseek-r1", answer: saying("Hmm " + long + "</think> NO_REPLY \n \n \n ")}, func(r *room) {
		r.write("ann", "", "hello")
		statuses, others := r.after(time.Minute)
		r.want(append(statuses, others...))
		r.wantNeverShown("Hmm")
		r.wantNeverShown("NO_")
	})
}

func TestPeoplesTalkGetsNoStatusMessage(t *testing.T) {
	inRoom(t, setup{answer: saying("<think> " + long + "</think> NO_REPLY")}, func(r *room) {
		m := r.Message("ann", "lunch, anyone?")
		m.Bot, m.Location = "bot", adapters.Location{Platform: r.platform, Scene: "1"}
		id := r.Receive(m)
		if r.after(time.Minute); r.requests > 0 || r.State(id).Ending.Outcome != event.NoOp {
			r.Errorf("the room was shown %q", r.versions)
		}
	})
}

func TestTheStatusFollowsAQuestionAndAStop(t *testing.T) {
	inRoom(t, setup{answer: func(req agents.Request, w writer) agents.Response {
		if w.pause(5 * time.Second); len(req.Messages) > 2 {
			w.pause(time.Hour)
		}
		return enginetest.Call("escalate", `{"reason":"Which?","options":["Red","Blue"]}`)
	}}, func(r *room) {
		r.write("ann", "", "hello")
		r.after(6 * time.Second)
		before := r.requests
		r.Crash()
		statuses, others := r.after(time.Hour)
		r.want(statuses, "**Waiting for an answer** · 5s*…*")
		if r.want(others, "*…*[Red] [Blue]"); r.requests != before {
			r.Errorf("waiting took %d requests", r.requests-before)
		}
		click := func(user string, m *shown, button int) string {
			reply, err := r.Intake.Interact(r.Context(), "bot", adapters.Interaction{
				ID: r.Message(user, "").ID, Location: m.Location, Author: adapters.Person{ID: adapters.UserID(user), Name: user}, Button: m.Buttons[button].Value,
			})
			r.Must(err)
			return reply
		}
		click("ann", r.messages[1], 1)
		statuses, others = r.after(time.Second)
		r.want(statuses, "**Working***…*")
		r.want(others, "*…*\n*ann chose “Blue”.*")

		r.want([]string{click("bob", r.messages[0], 0), click("ann", r.messages[0], 0)}, "Only the person who asked*…*", "")
		statuses, _ = r.after(time.Minute)
		r.want(statuses, "ann stopped it · 6s*…*tokens [Details]")
	})
}

func TestAPreviewThatMeetsARateLimitIsDropped(t *testing.T) {
	inRoom(t, setup{answer: saying(long)}, func(r *room) {
		r.limit = func(adapters.RequestKind, adapters.Location) time.Duration { return time.Minute }
		r.write("ann", "", "hello")
		r.after(9 * time.Second)
		r.mu.Lock()
		r.limit = nil
		r.mu.Unlock()
		_, others := r.after(1200 * time.Millisecond)
		if r.want(others, long); r.refused > 2 {
			r.Errorf("%d requests were refused", r.refused)
		}
	})
}

func TestFiftyThreadsStayWithinTheLimits(t *testing.T) {
	const threads, apart = 50, 70 * time.Millisecond
	text := strings.Repeat("word ", 59) + "end."
	// Discord's previews are bounded by the edits that can be reserved. Slack's channel has room for 16 live
	// posts in the time, of which only the first status message comes before any preview waits.
	for platform, wantPreviews := range map[string]int{"discord": 30, "slack": 15} {
		t.Run(platform, func(t *testing.T) {
			inRoom(t, setup{platform: platform, answer: saying(text)}, func(r *room) {
				r.enforceEditLimits()
				ends := map[adapters.ThreadID]time.Time{}
				for i := range threads {
					thread := adapters.ThreadID(fmt.Sprint("t", i))
					r.write(fmt.Sprint("person", i), thread, "hello")
					ends[thread] = time.Now().Add(30 * time.Second)
					time.Sleep(apart)
				}
				_, previews := r.after(20 * time.Second)
				statuses, answers := r.after(5 * time.Minute)
				r.want(answers, slices.Repeat([]string{text}, threads)...)
				r.want(statuses, slices.Repeat([]string{"Done*…*[Details]"}, len(statuses))...)
				var slowest time.Duration
				for _, m := range r.messages {
					if m.Text == text {
						slowest = max(slowest, m.at.Sub(ends[m.Location.Thread]))
					}
				}
				r.Logf("%d previews, %d status messages, %d requests; the slowest answer took %v", len(previews), len(statuses), r.requests, slowest)
				if r.refused > 0 {
					r.Errorf("%d requests were refused", r.refused)
				}
				if slowest > 200*time.Millisecond { // One edit in flight, and the answer's own.
					r.Errorf("an answer waited %v", slowest)
				}
				if len(previews) < wantPreviews {
					r.Errorf("%d previews, want %d", len(previews), wantPreviews)
				}
			})
		})
	}
}
