package provider_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

func TestFailures(t *testing.T) {
	type reply = fakemodel.Reply
	const refused, down = "the model's server refused the ", "the model is unavailable: "
	tooLong, malformed := agents.ErrContextOverflow.Error(), provider.ErrMalformed.Error()
	noCredit, noModel := agents.ErrOutOfCredit.Error(), agents.ErrUnknownModel.Error()
	cases := map[string]struct {
		reply reply
		calls int
		want  string
	}{
		"rate limit":             {reply{Status: 429, Text: "org-123 is over its context limit"}, 4, down + "it is rate limited (HTTP 429)"},
		"overloaded":             {reply{Status: 529}, 4, down + "its server is overloaded (HTTP 529)"},
		"proxy's page":           {reply{Status: 502, Body: "<html>Bad Gateway</html>"}, 4, down + "its server failed (HTTP 502)"},
		"no credit":              {reply{Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`}, 1, noCredit + " (HTTP 429)"},
		"payment":                {reply{Status: 402, Text: "Insufficient Balance"}, 1, noCredit + " (HTTP 402)"},
		"key's limit":            {reply{Status: 403, Text: "Key limit exceeded (monthly limit)"}, 1, noCredit + " (HTTP 403)"},
		"key's budget":           {reply{Status: 403, Text: "This key is over its budget"}, 1, noCredit + " (HTTP 403)"},
		"proxy's budget":         {reply{Status: 400, Text: "Budget has been exceeded! Current cost: 5.1"}, 1, noCredit + " (HTTP 400)"},
		"low balance":            {reply{Status: 400, Text: "Your credit balance is too low to access the Anthropic API."}, 1, noCredit + " (HTTP 400)"},
		"retired":                {reply{Status: 400, Text: "The model `m` has been decommissioned"}, 1, noModel + " (HTTP 400): The model `m` has been decommissioned"},
		"over a minute's tokens": {reply{Status: 429, Text: "Request too large for m on tokens per min"}, 1, tooLong},
		"Kimi full":              {reply{Status: 400, Text: "Your request exceeded model token limit: 8192"}, 1, tooLong},
		"full by its code":       {reply{Status: 400, Body: `{"error":{"code":"context_length_exceeded","message":"No."}}`}, 1, tooLong},
		"long wait":              {reply{Status: 429, RetryAfter: "3600"}, 1, down + "it is rate limited (HTTP 429)"},
		"wrong key":              {reply{Status: 401, Text: "Incorrect API key: sk-fake-***a035"}, 1, refused + "apiKey (HTTP 401)"},
		"echoed key":             {reply{Status: 403, Text: "Key " + fakemodel.Key + "\n  is barred."}, 1, refused + "request (HTTP 403): Key [key] is barred"},
		"long message":           {reply{Status: 400, Text: strings.Repeat("é", 999)}, 1, refused + "request (HTTP 400): " + strings.Repeat("é", 200) + "…"},
		"wrong path":             {reply{Status: 404, Body: "404 page not found"}, 1, noModel + " (HTTP 404): the baseUrl may be wrong"},
		"string error":           {reply{Status: 404, Body: `{"error":"no model m"}`}, 1, noModel + " (HTTP 404): no model m"},
		"list of one":            {reply{Status: 400, Body: `[{"error":{"code":400,"message":"bad key"}}]`}, 1, refused + "request (HTTP 400): bad key"},
		"OpenAI full":            {reply{Status: 400, Text: "This model's maximum context length is 8192 tokens."}, 1, tooLong},
		"Claude full":            {reply{Status: 400, Text: "prompt is too long: 213462 tokens > 200000 maximum"}, 1, tooLong},
		"Gemini full":            {reply{Status: 400, Text: "The input token count (12) exceeds the maximum number of tokens allowed (10)"}, 1, tooLong},
		"llama full":             {reply{Status: 500, Text: "the request exceeds the available context size"}, 1, tooLong},
		"relayed full":           {reply{Status: 400, Body: `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`}, 1, tooLong},
		"body too big":           {reply{Status: 413}, 1, tooLong},
		"error in 200":           {reply{Body: `{"type":"error","error":{"code":402,"message":"No credits"}}`}, 1, noCredit + " (HTTP 402)"},
		"not JSON":               {reply{Body: "<html>Welcome</html>"}, 1, malformed},
		"other JSON":             {reply{Body: `{"status":"ok"}`}, 1, malformed},
		"flood":                  {reply{Text: strings.Repeat("a", provider.MaxResponseBytes)}, 1, "the model's answer is over the limit of 4 MiB"},
		"flood of woes":          {reply{Status: 400, Text: strings.Repeat("a", provider.MaxResponseBytes)}, 1, refused + "request (HTTP 400)"},
	}
	eachAdapter(t, func(t *testing.T, open newModel) {
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				if tc.reply.RetryAfter == "" {
					tc.reply.RetryAfter = "0"
				}
				s := serve(t, tc.reply)
				_, err := open.on(s).Complete(t.Context(), hello)
				if err == nil {
					t.Fatal("no error")
				}
				equal(t, err.Error(), tc.want)
				equal(t, s.Count(), tc.calls)
				equal(t, errors.Is(err, agents.ErrUnavailable), strings.HasPrefix(tc.want, down))
				equal(t, errors.Is(err, agents.ErrContextOverflow), tc.want == tooLong)
			})
		}
	})
}

func TestTransientFailuresAreRetried(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		for name, failure := range map[string]fakemodel.Reply{
			"status":       {Status: 503, RetryAfter: "0"},
			"dropped":      {Drop: true},
			"error in 200": {Body: `{"type":"error","error":{"message":"upstream went away"}}`},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := serve(t, failure, fakemodel.Say("ok"))
				equal(t, complete(t, open.on(s), hello).Text, "ok")
				equal(t, s.Calls()[1].Body, s.Calls()[0].Body)
			})
		}
	})
}

func TestAHungServer(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		t.Parallel()
		ctx, stop := context.WithCancel(t.Context())
		s := fakemodel.New(t, func(c fakemodel.Call) fakemodel.Reply {
			if c.Model == "stopped" {
				stop()
			}
			<-c.Context.Done()
			return fakemodel.Reply{Drop: true}
		})
		o := options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "stopped"}
		_, err := open(o).Complete(ctx, hello)
		equal(t, err, context.Canceled)

		o.Model, o.Timeout = "slow", 20*time.Millisecond
		_, err = open(o).Complete(t.Context(), hello)
		if !errors.Is(err, agents.ErrUnavailable) || !strings.HasSuffix(err.Error(), "no answer within 20ms") {
			t.Errorf("got %v", err)
		}
	})
}

func TestBadAddressesAreExplainedButNotShown(t *testing.T) {
	elsewhere := serve(t, fakemodel.Say("wrong server"))
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/messages", http.StatusTemporaryRedirect))
	defer redirect.Close()
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	eachAdapter(t, func(t *testing.T, open newModel) {
		for url, want := range map[string]string{
			redirect.URL:                    "the model's baseUrl redirects elsewhere (HTTP 307)",
			untrusted.URL:                   "the model is unavailable: its server's certificate is not trusted",
			"http://me:secret@127.0.0.1:x/": "the model's baseUrl is not a valid address",
			strings.TrimPrefix(elsewhere.URL, "http://"):     "the model's baseUrl is not a valid address",
			strings.Replace(elsewhere.URL, "http", "htp", 1): "the model's baseUrl is not a valid address",
		} {
			_, err := open(options{BaseURL: url, APIKey: fakemodel.Key, Model: "m"}).Complete(t.Context(), hello)
			if err == nil || err.Error() != want {
				t.Errorf("%s: got %v, want %s", url, err, want)
			}
		}
	})
	equal(t, elsewhere.Count(), 0)
}

func TestAPasswordInTheAddressIsSent(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); name != "me" || password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte(emptyAnswer))
	}))
	defer proxy.Close()
	eachAdapter(t, func(t *testing.T, open newModel) {
		complete(t, open(options{BaseURL: strings.Replace(proxy.URL, "//", "//me:secret@", 1), Model: "m"}), hello)
	})
}
