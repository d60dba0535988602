package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// terminal is a conversation with a sandbox venue. Only one goroutine uses it.
type terminal struct {
	venueClient
	screen
	// thread is where we write. It changes when the venue opens a thread for a request.
	thread string
	// interactive is set if a person types the lines, and remote if the gateway outlives us.
	interactive, remote bool
	// onFailure is called for a message that no agent took, and for work that failed.
	onFailure func(error)

	cursor int64
	// last is our latest message, and lastRule is the rule that routed it.
	last     storedMessage
	lastRule string
	// awaited holds the engagements that our messages went to, until they are idle.
	awaited []string
}

// sendOnce sends one message, and shows the room until the engagements that it joins or opens are idle.
func (t *terminal) sendOnce(ctx context.Context, text string) error {
	var failure error
	t.onFailure = func(err error) { failure = errors.Join(failure, err) }
	lines := make(chan string, 1)
	lines <- text
	close(lines)
	err := t.loop(ctx, lines)
	return errors.Join(err, failure)
}

// sendLines sends each line. A person may type while the agents work; piped lines wait until they are idle.
func (t *terminal) sendLines(ctx context.Context, in io.Reader) error {
	t.onFailure = func(err error) { t.notice(err.Error()) }
	if t.interactive {
		t.notice(fmt.Sprintf("You are %s in %s. !help lists the team and the commands; Ctrl-D exits.", t.user, cmp.Or(t.venue.Label, t.venue.ID)))
	}
	return t.loop(ctx, readLines(ctx, in))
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

// loop runs until the lines have ended and the engagements that they started are idle.
func (t *terminal) loop(ctx context.Context, lines <-chan string) error {
	if slices.ContainsFunc(t.venue.Members, func(m listedMember) bool { return m.Scripted }) {
		t.notice("A script stands in for the model. For real answers, pass --model or set ai.models.")
	}
	now, err := t.read(ctx, "after=now")
	t.cursor = now.Cursor
	poll := newPoller(ctx, t.venueClient)
	defer poll.stop()
	poll.watchRoom(t.cursor)
	if t.width > 0 && os.Getenv("TERM") != "dumb" {
		poll.watchLive()
	}

	for err == nil && (lines != nil || len(t.awaited) > 0) {
		next := lines
		if len(t.awaited) > 0 && !t.interactive {
			next = nil
		} else if len(t.awaited) == 0 && t.interactive {
			t.prompt(t.user)
		}
		select {
		case line, more := <-next:
			if more {
				err = t.sendLine(ctx, poll, strings.TrimSpace(line))
			} else {
				lines = nil
			}
		case n := <-poll.updates:
			err = t.handleUpdate(ctx, n)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	t.leavePrompt()
	switch {
	case ctx.Err() == nil:
		return err
	case len(t.awaited) == 0:
		return nil
	case t.remote:
		return errors.New("interrupted; the gateway carries on with the work, and !stop ends it")
	default:
		return errors.New("interrupted; open work continues at the next chat or serve, and !stop ends it")
	}
}

func (t *terminal) sendLine(ctx context.Context, poll *poller, text string) (err error) {
	t.prompting = false // The person's Enter has ended its line.
	if t.interactive {
		t.lineEntered(text)
	}
	if text == "" {
		return nil
	}
	if t.last, err = t.send(ctx, t.thread, text); err != nil {
		if !t.interactive {
			return err
		}
		t.notice(err.Error())
		return nil
	}
	for _, id := range t.last.Engagements {
		t.awaited = append(t.awaited, id)
		poll.watchEngagement(id)
	}
	if t.interactive && len(t.awaited) > 0 {
		t.notice("Working… You can add a detail meanwhile, or !stop.")
	}
	return t.catchUp(ctx)
}

func (t *terminal) handleUpdate(ctx context.Context, n update) error {
	if n.err != nil {
		return n.err
	}
	if n.live != nil {
		t.showLive(slices.DeleteFunc(n.live.Posts, func(p livePost) bool { return !slices.Contains(t.awaited, p.Engagement) }))
		return nil
	}
	if err := t.catchUp(ctx); err != nil || n.idle == nil {
		return err
	}
	i := slices.Index(t.awaited, n.idle.ID)
	t.awaited = slices.Delete(t.awaited, i, i+1)
	switch e := n.idle; {
	case e.Parked != "":
		t.onFailure(fmt.Errorf("engagement %s is parked: %s", e.ID, e.Parked))
	case e.State == "frozen" && t.thread != "" && !t.interactive:
		t.notice("To answer from another chat, pass --thread " + t.thread)
	case e.State == "frozen", e.Outcome == "Success", e.Outcome == "No-op", e.Cause == "open_pull_request":
	case e.Cause == "stopped" && t.lastRule == "command": // That is what was asked for.
	default:
		t.onFailure(fmt.Errorf("engagement %s ended as %s", e.ID, e.Outcome))
	}
	return nil
}

// catchUp shows the messages that arrived since it last ran.
func (t *terminal) catchUp(ctx context.Context) error {
	for {
		page, err := t.read(ctx, fmt.Sprintf("after=%d", t.cursor))
		if err != nil || len(page.Messages) == 0 {
			return err
		}
		t.cursor = page.Cursor
		for _, m := range page.Messages {
			if m.To != "" && m.To != t.user { // It is for an admin.
				continue
			}
			if m.ID != t.last.ID {
				t.show(m)
				continue
			}
			t.thread, t.lastRule = m.ThreadID, m.Rule
			if len(t.last.Engagements) == 0 && m.Rule != "command" {
				t.onFailure(fmt.Errorf("nobody took that message (rule %s)", m.Rule))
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
