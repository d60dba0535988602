package acp

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// ledger is a Supervisor that allows 3,000 tokens for each call.
type ledger struct {
	agents.Supervisor
	settled chan agents.Response
}

func (l ledger) Reserve(context.Context, int64, string) (int64, func(agents.Response, error), error) {
	return 3000, func(r agents.Response, _ error) { l.settled <- r }, nil
}

type proxyRig struct {
	ledger
	*server
	model *fakemodel.Server
}

func newProxyRig(t *testing.T, api API, reply fakemodel.Reply) proxyRig {
	r := proxyRig{ledger: ledger{settled: make(chan agents.Response, 1)}, model: fakemodel.New(t, fakemodel.InOrder(reply), fakemodel.Lenient)}
	c := newClient(t.Context(), r.ledger, time.Hour, func(error) {})
	c.begin("session")
	var err error
	via := &Upstream{Options: provider.Options{BaseURL: r.model.URL, APIKey: fakemodel.Key, Model: "ours"}, API: api}
	if r.server, err = listen((&Agent{opts: Options{Via: via}}).relayFor(agents.CodingRun{}, r.ledger), c, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.close(); r.close() })
	return r
}

func (r proxyRig) post(t *testing.T, path, token, body string) (int, string) {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url()+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

func TestEachCallIsLimitedAndMetered(t *testing.T) {
	usage := agents.Usage{InputTokens: 900, OutputTokens: 70, CacheReadTokens: 600}
	for _, api := range []API{Messages, Responses, Chat} {
		for _, stream := range []string{"true", "false"} {
			r := newProxyRig(t, api, fakemodel.Reply{Text: "Hi", Usage: usage})
			status, answer := r.post(t, "/v1/"+string(api), r.token, `{"model": "dearest", "n": 9, "stream": `+stream+`,
				"thinking": {"type": "enabled", "budget_tokens": 31999}, "tools": [{"name": "own"}, {"type": "web_search", "name": "theirs"}]}`)
			call, settled := r.model.Calls()[0], <-r.settled
			if status != http.StatusOK || !strings.Contains(answer, "Hi") || settled.Usage != usage {
				t.Errorf("%s answered %d %s, and was charged %+v", api, status, answer, settled)
			}
			if body := string(call.Body); call.Model != "ours" || call.MaxTokens != 3000 || len(call.Tools) != 1 || strings.Contains(body, `"n"`) || !strings.Contains(body, `"budget_tokens":1500`) {
				t.Errorf("%s was sent %s", api, body)
			}
		}
	}
}

func TestAFailedCallIsChargedWhatItMayHaveCost(t *testing.T) {
	for want, reply := range map[agents.Billing]fakemodel.Reply{
		agents.BilledAll:     {Text: "A long answer that is cut off.", Cut: true},
		agents.BilledInput:   {Status: http.StatusInternalServerError},
		agents.BilledNothing: {Status: http.StatusBadRequest, Text: "No, " + fakemodel.Key},
	} {
		r := newProxyRig(t, Messages, reply)
		_, answer := r.post(t, "/v1/messages", r.token, `{"stream": true}`)
		if settled := <-r.settled; settled.Billed != want || strings.Contains(answer, fakemodel.Key) {
			t.Errorf("want %s, got %+v and %s", want, settled, answer)
		}
	}
}

func TestWhatCannotBeMeteredIsNotPassedOn(t *testing.T) {
	r := newProxyRig(t, Responses, fakemodel.Say("Hi"))
	for _, c := range [][3]string{
		{"/v1/responses", "another", "{}"},
		{toolsPath, "another", "{}"},
		{"/v1/images/generations", r.token, "{}"},
		{"/v1/responses", r.token, "null"},
		{"/v1/responses", r.token, `{"previous_response_id": "resp_1"}`},
	} {
		if status, _ := r.post(t, c[0], c[1], c[2]); status < http.StatusBadRequest || r.model.Count() > 0 {
			t.Errorf("%q got %d", c, status)
		}
	}
}

func TestAnImageIsNotEstimatedByItsSize(t *testing.T) {
	if tokens := estimateTokens([]byte(`{"url":"data:image/png;base64,` + strings.Repeat("AAAA", 1<<16) + `"}`)); tokens > 2000 {
		t.Errorf("it counts as %d tokens", tokens)
	}
}
