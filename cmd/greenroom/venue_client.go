package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// longPoll is how long the gateway may hold a request that waits for a change.
const longPoll = "30s"

// venueClient calls one sandbox venue's routes as one user.
type venueClient struct {
	client
	user  string
	venue listedVenue
}

type listedVenue struct {
	ID       string         `json:"id"`
	Label    string         `json:"label"`
	Platform string         `json:"platform"`
	Members  []listedMember `json:"members"`
}

type listedMember struct {
	Agent    string `json:"agent"`
	Scripted bool   `json:"scripted"`
}

// findVenue finds the sandbox venue with that id or, with none, the first.
func findVenue(ctx context.Context, c client, user, id string) (venueClient, error) {
	var list struct {
		Venues []listedVenue `json:"venues"`
	}
	if err := c.call(ctx, http.MethodGet, "/api/venues", nil, &list); err != nil {
		return venueClient{}, err
	}
	var others []string
	for _, v := range list.Venues {
		switch {
		case v.Platform != "sandbox":
		case id == "" || id == v.ID:
			return venueClient{c, user, v}, nil
		default:
			others = append(others, v.ID)
		}
	}
	if len(others) == 0 {
		return venueClient{}, errors.New("there is no sandbox venue; add one with platform: sandbox")
	}
	return venueClient{}, fmt.Errorf("there is no sandbox venue %q; choose from %s", id, strings.Join(others, ", "))
}

func (s venueClient) messagesPath() string {
	return "/api/venues/" + url.PathEscape(s.venue.ID) + "/messages"
}

type storedMessage struct {
	ID          string   `json:"id"`
	Engagements []string `json:"engagements"`
}

func (s venueClient) send(ctx context.Context, thread, text string) (stored storedMessage, err error) {
	err = s.call(ctx, http.MethodPost, s.messagesPath(), struct {
		User     string `json:"user"`
		Text     string `json:"text"`
		ThreadID string `json:"threadId"`
	}{s.user, text, thread}, &stored)
	return stored, err
}

type roomPage struct {
	Messages []roomMessage `json:"messages"`
	Cursor   int64         `json:"cursor"`
}

type roomMessage struct {
	ID          string `json:"id"`
	Text        string `json:"text"`
	ThreadID    string `json:"threadId"`
	User        string `json:"user"`
	To          string `json:"to"`
	Rule        string `json:"rule"`
	Agent       string `json:"agent"`
	Endpoint    string `json:"endpoint"`
	Attachments []struct {
		Name string `json:"name"`
		URL  string `json:"url"`
	} `json:"attachments"`
}

func (s venueClient) read(ctx context.Context, query string) (page roomPage, err error) {
	err = s.call(ctx, http.MethodGet, s.messagesPath()+"?"+query, nil, &page)
	return page, err
}

// idleEngagement is closed, frozen or parked.
type idleEngagement struct {
	ID      string `json:"id"`
	State   string `json:"state"`
	Outcome string `json:"outcome"`
	Cause   string `json:"cause"`
	Parked  string `json:"parked"`
}

func (s venueClient) awaitIdle(ctx context.Context, id string) (e idleEngagement, err error) {
	for {
		err = s.call(ctx, http.MethodGet, "/api/engagements/"+id+"?wait="+longPoll, nil, &e)
		if err != nil || e.State != "running" || e.Parked != "" {
			return e, err
		}
	}
}

// update is a new message in the room, an engagement that became idle, or a failed request.
type update struct {
	idle *idleEngagement
	// live is set if the venue's live posts have changed.
	live *livePage
	err  error
}

// poller runs the long polls in the background.
type poller struct {
	venueClient
	updates chan update
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newPoller(ctx context.Context, s venueClient) *poller {
	poll := &poller{venueClient: s, updates: make(chan update)}
	poll.ctx, poll.cancel = context.WithCancel(ctx)
	return poll
}

func (poll *poller) watchRoom(cursor int64) {
	poll.running.Go(func() {
		for poll.ctx.Err() == nil {
			page, err := poll.read(poll.ctx, fmt.Sprintf("after=%d&wait=%s", cursor, longPoll))
			cursor = page.Cursor
			poll.publish(update{err: err})
		}
	})
}

type livePage struct {
	Posts   []livePost `json:"posts"`
	Version string     `json:"version"`
}

type livePost struct {
	Kind       string `json:"kind"`
	Text       string `json:"text"`
	Agent      string `json:"agent"`
	Endpoint   string `json:"endpoint"`
	Engagement string `json:"engagement"`
}

// watchLive ends at the first error, such as that of an older gateway: watchRoom reports one that matters.
func (poll *poller) watchLive() {
	const redrawInterval = 100 * time.Millisecond
	poll.running.Go(func() {
		for version, wait := "", longPoll; ; {
			var page livePage
			if poll.call(poll.ctx, http.MethodGet, fmt.Sprintf("/api/venues/%s/live?after=%s&wait=%s", url.PathEscape(poll.venue.ID), version, wait), nil, &page) != nil {
				return
			}
			if version, wait = page.Version, longPoll; len(page.Posts) > 0 {
				wait = "0s" // A status message changes with the time.
			}
			poll.publish(update{live: &page})
			select {
			case <-time.After(redrawInterval):
			case <-poll.ctx.Done():
			}
		}
	})
}

func (poll *poller) watchEngagement(id string) {
	poll.running.Go(func() {
		e, err := poll.awaitIdle(poll.ctx, id)
		poll.publish(update{idle: &e, err: err})
	})
}

func (poll *poller) publish(n update) {
	select {
	case poll.updates <- n:
	case <-poll.ctx.Done():
	}
}

func (poll *poller) stop() {
	poll.cancel()
	poll.running.Wait()
}
