package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Request calls a route, and returns the status and the body. Headers are pairs of name and value.
func (g *Gateway) Request(method, path, body string, headers ...string) (status int, answer string) {
	g.tb.Helper()
	status, answer, err := g.TryRequest(method, path, body, headers...)
	if err != nil {
		g.tb.Fatalf("%s %s: %v", method, path, err)
	}
	return status, answer
}

// TryRequest is Request for a gateway that may be gone, and for other goroutines than the test's.
func (g *Gateway) TryRequest(method, path, body string, headers ...string) (status int, answer string, err error) {
	request, err := http.NewRequestWithContext(g.tb.Context(), method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	if g.Token != "" {
		request.Header.Set("Authorization", "Bearer "+g.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := g.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

// Get decodes a route's answer, which must be 200.
func (g *Gateway) Get(path string, into any) {
	g.tb.Helper()
	g.call(http.MethodGet, path, "", http.StatusOK, into)
}

func (g *Gateway) call(method, path, body string, want int, into any) {
	g.tb.Helper()
	status, answer := g.Request(method, path, body)
	if err := json.Unmarshal([]byte(answer), into); status != want || err != nil {
		g.tb.Fatalf("%s %s answered %d %s (%v)", method, path, status, answer, err)
	}
}

// Input is a person's message to a sandbox venue.
type Input struct {
	User        string   `json:"user"`
	Text        string   `json:"text"`
	ID          string   `json:"id,omitempty"`
	ThreadID    string   `json:"threadId,omitempty"`
	ReplyTo     string   `json:"replyTo,omitempty"`
	Attachments []Upload `json:"attachments,omitempty"`
}

// Upload is a file that a person attaches.
type Upload struct {
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// Stored is the answer to an Input.
type Stored struct {
	ID          string
	Engagements []string
}

// Send posts a message, which must be accepted.
func (g *Gateway) Send(venue string, s Input) (stored Stored) {
	g.tb.Helper()
	body, err := json.Marshal(s)
	if err != nil {
		g.tb.Fatal(err)
	}
	g.call(http.MethodPost, "/api/venues/"+venue+"/messages", string(body), http.StatusAccepted, &stored)
	return stored
}

// Say sends text to Room, and returns the one engagement that must get it.
func (g *Gateway) Say(user, text string) string {
	g.tb.Helper()
	stored := g.Send(Room, Input{User: user, Text: text})
	if len(stored.Engagements) != 1 {
		g.tb.Fatalf("%q went to the engagements %q, want one", text, stored.Engagements)
	}
	return stored.Engagements[0]
}

// Message is a line of a sandbox venue's transcript.
type Message struct {
	Cursor                                      int64
	ID, Text, ThreadID, User                    string
	Agent, Endpoint, Engagement, Question, Rule string
	Attachments                                 []struct{ Name, MediaType, URL string }
}

// Posts returns what agents have posted in a venue, once that is at least so many posts.
func (g *Gateway) Posts(venue string, atLeast int) (posts []Message) {
	g.tb.Helper()
	var cursor int64
	for deadline := time.Now().Add(Timeout); ; {
		wait := "1s"
		if len(posts) >= atLeast {
			wait = "0s"
		}
		var page struct{ Messages []Message }
		g.Get(fmt.Sprintf("/api/venues/%s/messages?after=%d&wait=%s", venue, cursor, wait), &page)
		for _, m := range page.Messages {
			if cursor = m.Cursor; m.Agent != "" {
				posts = append(posts, m)
			}
		}
		if len(page.Messages) == 0 && len(posts) >= atLeast {
			return posts
		}
		if time.Now().After(deadline) {
			g.tb.Fatalf("%s has only these posts, want %d: %+v", venue, atLeast, posts)
		}
	}
}

// AwaitLive returns once one of a sandbox venue's live posts holds a text.
func (g *Gateway) AwaitLive(venue, text string) {
	g.tb.Helper()
	var page struct {
		Posts   []struct{ Text string }
		Version string
	}
	for deadline := time.Now().Add(Timeout); !strings.Contains(fmt.Sprint(page.Posts), text); {
		if g.Get("/api/venues/"+venue+"/live?wait=5s&after="+page.Version, &page); time.Now().After(deadline) {
			g.tb.Fatalf("the live posts are %q, want one with %q", page.Posts, text)
		}
	}
}

// Engagement is the JSON of one engagement.
type Engagement struct {
	ID, Venue, Principal, Lead, State, Outcome, Reason, Issue, Parked string
	Budget                                                            struct {
		Granted, Spent struct{ ModelCalls, Tokens, WallMs, SideEffects int64 }
	}
	Mail      []struct{ ID, Kind, From, To, CausedBy, Text string }
	Blocks    []struct{ Rule, From, To, Reason string }
	Questions []struct{ ID, Kind, Agent, Text string }
	Board     []struct{ Key, Kind, Status, Content, Author string }
	Events    []struct {
		Seq  int
		Type string
		Data json.RawMessage
	}
}

// Engagement returns an engagement as it stands.
func (g *Gateway) Engagement(id string) (e Engagement) {
	g.tb.Helper()
	g.Get("/api/engagements/"+id, &e)
	return e
}

// AwaitIdle returns an engagement once it has closed or frozen.
func (g *Gateway) AwaitIdle(id string) (e Engagement) {
	g.tb.Helper()
	if g.Get("/api/engagements/"+id+"?wait=60s", &e); e.State == "running" {
		g.tb.Fatalf("engagement %s is still running: %+v", id, e.Mail)
	}
	return e
}
