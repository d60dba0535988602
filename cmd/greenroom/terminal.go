package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// terminal is a conversation with a sandbox venue. One goroutine touches it; watchers do the waiting.
type terminal struct {
	seat
	screen
	// thread is where we speak. It follows a request for which the venue opens one.
	thread string
	// interactive is set if a person types the lines, and remote if the gateway outlives us.
	interactive, remote bool
	// setback hears of a message that nobody took, and of work that ended badly.
	setback func(error)

	cursor int64
	// last is what we said last, and lastRule is the rule that routed it.
	last     storedMessage
	lastRule string
	awaited  int
}

// exchange says one thing, and shows the room until the work that it joins or opens rests.
func (t *terminal) exchange(ctx context.Context, text string) error {
	var failure error
	t.setback = func(err error) { failure = errors.Join(failure, err) }
	lines := make(chan string, 1)
	lines <- text
	close(lines)
	err := t.converse(ctx, lines)
	return errors.Join(err, failure)
}

// sayLines says each line. A person may type while the agents work; a script's lines wait their turn.
func (t *terminal) sayLines(ctx context.Context, in io.Reader) error {
	t.setback = func(err error) { t.remark(err.Error()) }
	if t.interactive {
		t.remark(fmt.Sprintf("You are %s in %s. !help lists the team and the commands; Ctrl-D leaves.", t.user, cmp.Or(t.venue.Label, t.venue.ID)))
	}
	return t.converse(ctx, readLines(ctx, in))
}

// readLines sends each line, however long, so that the gateway can name its limit.
func readLines(ctx context.Context, in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for reader, err := bufio.NewReader(in), error(nil); err == nil && ctx.Err() == nil; {
			var line string
			if line, err = reader.ReadString('\n'); line != "" {
				lines <- strings.TrimPrefix(line, "\uFEFF")
			}
		}
	}()
	return lines
}

// converse runs until the lines have ended and all that they set going rests.
func (t *terminal) converse(ctx context.Context, lines <-chan string) error {
	if slices.ContainsFunc(t.venue.Members, func(m listedMember) bool { return m.Scripted }) {
		t.remark("A script stands in for the model. For real answers, pass --model or set ai.models.")
	}
	now, err := t.read(ctx, "after=now")
	t.cursor = now.Cursor
	w := newWatchers(ctx, t.seat)
	defer w.stop()
	w.watchRoom(t.cursor)

	for err == nil && (lines != nil || t.awaited > 0) {
		next := lines
		if t.awaited > 0 && !t.interactive {
			next = nil
		} else if t.awaited == 0 && t.interactive {
			t.prompt(t.user)
		}
		select {
		case line, more := <-next:
			if more {
				err = t.speak(ctx, w, strings.TrimSpace(line))
			} else {
				lines = nil
			}
		case n := <-w.news:
			err = t.hear(ctx, n)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	t.leavePrompt()
	switch {
	case ctx.Err() == nil:
		return err
	case t.awaited == 0:
		return nil
	case t.remote:
		return errors.New("interrupted; the gateway carries on with the work, and !stop ends it")
	default:
		return errors.New("interrupted; work that is still open carries on at the next chat or serve, and !stop ends it")
	}
}

func (t *terminal) speak(ctx context.Context, w *watchers, text string) (err error) {
	t.prompting = false // The person's Enter has ended its line.
	if text == "" {
		return nil
	}
	if t.last, err = t.say(ctx, t.thread, text); err != nil {
		if !t.interactive {
			return err
		}
		t.remark(err.Error())
		return nil
	}
	for _, id := range t.last.Engagements {
		t.awaited++
		w.watchEngagement(id)
	}
	if t.interactive && t.awaited > 0 {
		t.remark("Working… You can add a detail meanwhile, or !stop.")
	}
	return t.catchUp(ctx)
}

func (t *terminal) hear(ctx context.Context, n news) error {
	if n.err != nil {
		return n.err
	}
	if err := t.catchUp(ctx); err != nil || n.rests == nil {
		return err
	}
	t.awaited--
	switch e := n.rests; {
	case e.Parked != "":
		t.setback(fmt.Errorf("engagement %s was set aside: %s", e.ID, e.Parked))
	case e.State == "frozen" && t.thread != "" && !t.interactive:
		t.remark("To answer from another chat, pass --thread " + t.thread)
	case e.State == "frozen", e.Outcome == "Success", e.Outcome == "No-op":
	case e.Cause == "stopped" && t.lastRule == "command": // That is what was asked for.
	default:
		t.setback(fmt.Errorf("engagement %s ended as %s", e.ID, e.Outcome))
	}
	return nil
}

// catchUp shows all that has been said since it last ran.
func (t *terminal) catchUp(ctx context.Context) error {
	for {
		page, err := t.read(ctx, fmt.Sprintf("after=%d", t.cursor))
		if err != nil || len(page.Messages) == 0 {
			return err
		}
		t.cursor = page.Cursor
		for _, m := range page.Messages {
			if m.ID != t.last.ID {
				t.show(m)
				continue
			}
			t.thread, t.lastRule = m.ThreadID, m.Rule
			if len(t.last.Engagements) == 0 && m.Rule != "command" {
				t.setback(fmt.Errorf("nobody took that message (rule %s)", m.Rule))
			}
		}
	}
}

func (t *terminal) show(m roomMessage) {
	if m.ThreadID == t.thread {
		m.ThreadID = ""
	}
	for i, a := range m.Attachments {
		if strings.HasPrefix(a.URL, "/") && t.remote {
			m.Attachments[i].URL = t.link(a.URL)
		}
	}
	t.message(m, t.venue.Members)
}
