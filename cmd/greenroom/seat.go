package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// longPoll is how long the gateway may hold a request that waits for a change.
const longPoll = "30s"

// seat is one person's way into a sandbox venue, through a gateway's routes.
type seat struct {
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

// takeSeat finds the sandbox venue with that id or, with none, the first.
func takeSeat(ctx context.Context, c client, user, id string) (seat, error) {
	var list struct {
		Venues []listedVenue `json:"venues"`
	}
	if err := c.call(ctx, http.MethodGet, "/api/venues", nil, &list); err != nil {
		return seat{}, err
	}
	var others []string
	for _, v := range list.Venues {
		switch {
		case v.Platform != "sandbox":
		case id == "" || id == v.ID:
			return seat{c, user, v}, nil
		default:
			others = append(others, v.ID)
		}
	}
	if len(others) == 0 {
		return seat{}, errors.New("there is no sandbox venue; add one with platform: sandbox")
	}
	return seat{}, fmt.Errorf("there is no sandbox venue %q; choose from %s", id, strings.Join(others, ", "))
}

func (s seat) messagesPath() string {
	return "/api/venues/" + url.PathEscape(s.venue.ID) + "/messages"
}

type storedMessage struct {
	ID          string   `json:"id"`
	Engagements []string `json:"engagements"`
}

func (s seat) say(ctx context.Context, thread, text string) (stored storedMessage, err error) {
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
	Rule        string `json:"rule"`
	Agent       string `json:"agent"`
	Endpoint    string `json:"endpoint"`
	Attachments []struct {
		Name string `json:"name"`
		URL  string `json:"url"`
	} `json:"attachments"`
}

func (s seat) read(ctx context.Context, query string) (page roomPage, err error) {
	err = s.call(ctx, http.MethodGet, s.messagesPath()+"?"+query, nil, &page)
	return page, err
}

// restingEngagement has closed, frozen or been parked.
type restingEngagement struct {
	ID      string `json:"id"`
	State   string `json:"state"`
	Outcome string `json:"outcome"`
	Cause   string `json:"cause"`
	Parked  string `json:"parked"`
}

func (s seat) awaitRest(ctx context.Context, id string) (e restingEngagement, err error) {
	for {
		err = s.call(ctx, http.MethodGet, "/api/engagements/"+id+"?wait="+longPoll, nil, &e)
		if err != nil || e.State != "running" || e.Parked != "" {
			return e, err
		}
	}
}
