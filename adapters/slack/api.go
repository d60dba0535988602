package slack

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

// response is a struct that embeds baseResponse.
type response interface{ Err() error }

// call makes a call for which slack-go lacks an argument, or would decode too much: there, one
// block element that it does not know fails a whole page of history.
func (c *chat) call(ctx context.Context, method string, form url.Values, into response) error {
	return c.translateError(method, c.postForm(ctx, method, form, into))
}

func (c *chat) postForm(ctx context.Context, method string, form url.Values, into response) error {
	for name := range form {
		if form.Get(name) == "" {
			form.Del(name)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.apiURL+method, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if resp.StatusCode != http.StatusOK {
		return slack.StatusCodeError{Code: resp.StatusCode, Status: resp.Status}
	}
	if err := json.NewDecoder(resp.Body).Decode(into); err != nil {
		return err
	}
	return into.Err()
}

// errInvalidResponse is for JSON with neither "ok" nor "error", which slack-go treats as success.
var errInvalidResponse = errors.New("the response is not Slack's")

// baseResponse is a response that succeeds only if it has "ok": true.
type baseResponse struct{ slack.SlackResponse }

func (o baseResponse) Err() error {
	if !o.Ok && o.Error == "" {
		return errInvalidResponse
	}
	return o.SlackResponse.Err()
}
