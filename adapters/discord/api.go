package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chathttp"
)

const (
	requestTimeout  = 30 * time.Second
	transferTimeout = 3 * time.Minute
	// maxReadWait is how long one read waits on rate limits before it reports them.
	maxReadWait = 10 * time.Second
)

// api makes REST requests. Each is sent at most once, and none waits for another.
type api struct {
	root       string
	token      string
	session    *discordgo.Session
	transport  *http.Transport
	rateLimits rateLimits
	// clockSkew is how far Discord's clock was ahead of ours in its last response.
	clockSkew atomic.Int64
}

func newAPI(root, token string) *api {
	s, _ := discordgo.New("Bot " + token) // It never fails.
	s.LogLevel, s.MaxRestRetries, s.ShouldRetryOnRateLimit = discordgo.LogError-1, 0, false
	return &api{
		root:      root,
		token:     token,
		session:   s,
		transport: chathttp.NewTransport(requestTimeout),
	}
}

type request struct {
	method string
	// path is below the root. Errors show it.
	path  string
	query url.Values
	// webhookToken follows the path, and authorises the request in place of the bot's token.
	webhookToken string
	afterToken   string
	// unlimited is set for an interaction's request, which counts against none of the bot's limits.
	unlimited bool
	payload   any
	files     []adapters.Upload
}

func (r request) route() string { return r.method + " /" + r.path }

func (r request) encode() (contentType string, body []byte, err error) {
	if r.payload == nil {
		return "", nil, nil
	}
	if len(r.files) == 0 {
		body, err = json.Marshal(r.payload)
		return "application/json", body, err
	}
	files := make([]*discordgo.File, len(r.files))
	for i, f := range r.files {
		files[i] = &discordgo.File{Name: f.Name, ContentType: f.MediaType, Reader: bytes.NewReader(f.Data)}
	}
	return discordgo.MultipartBodyWithJSON(r.payload, files)
}

// do makes a request, and decodes the response into out unless that is nil.
func (a *api) do(ctx context.Context, r request, out any) error {
	limit := limitKeyOf(r)
	if wait := a.rateLimits.wait(limit); wait > 0 && !r.unlimited {
		return &adapters.RateLimitError{RetryAfter: wait}
	}
	res, err := a.roundTrip(ctx, r)
	if res.status == 0 {
		return fmt.Errorf("discord: %s: %w", r.route(), withoutURL(err))
	}
	if date, err := http.ParseTime(res.header.Get("Date")); err == nil {
		a.clockSkew.Store(int64(time.Until(date)))
	}
	if !r.unlimited {
		if err := a.rateLimits.update(limit, res); err != nil {
			return err
		}
	}
	if res.status >= http.StatusMultipleChoices {
		return res.asError(r.route(), a.token, r.webhookToken)
	}
	if err == nil && out != nil {
		err = json.Unmarshal(res.body, out)
	}
	if err != nil {
		return fmt.Errorf("discord: %s: reading the response: %w", r.route(), withoutURL(err))
	}
	return nil
}

// read is a GET that waits out short rate limits, for work of many requests that would otherwise
// restart and hit the same limit. Nothing that Send calls may use it.
func (a *api) read(ctx context.Context, path string, query url.Values, out any) error {
	var wait backoff.ConstantBackOff
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := a.do(ctx, request{method: http.MethodGet, path: path, query: query}, out)
		if limited, ok := errors.AsType[*adapters.RateLimitError](err); ok {
			wait.Interval = limited.RetryAfter
			return nil, err
		}
		return nil, backoff.Permanent(err)
	}, backoff.WithBackOff(&wait), backoff.WithMaxElapsedTime(maxReadWait))
	return err
}

// response is an HTTP response. Its status is zero if none came.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (a *api) roundTrip(ctx context.Context, r request) (res response, err error) {
	contentType, body, err := r.encode()
	if err != nil {
		return res, err
	}
	address := a.root + r.path
	if r.webhookToken != "" {
		address += "/" + url.PathEscape(r.webhookToken) + r.afterToken
	}
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	// discordgo does not return the status and the headers, so the transport records them.
	client := &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
			resp, err := a.transport.RoundTrip(req)
			if err == nil {
				res.status, res.header = resp.StatusCode, resp.Header
			}
			return resp, err
		}),
	}
	if len(r.files) > 0 {
		client.Timeout = transferTimeout
	}
	configure := func(cfg *discordgo.RequestConfig) {
		cfg.Client, cfg.Request = client, cfg.Request.WithContext(ctx)
		if r.webhookToken != "" {
			cfg.Request.Header.Del("Authorization")
		}
	}
	// A bucket that has seen an earlier response would sleep, whatever ctx says; a new one never does.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	res.body, err = a.session.RequestWithLockedBucket(r.method, address, contentType, body, bucket, 0, configure)
	return res, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// withoutURL drops the address that net/http puts in its errors: a webhook's holds its token.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

func redact(text string, secrets ...string) string {
	for _, s := range secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, "[token]")
		}
	}
	return text
}
