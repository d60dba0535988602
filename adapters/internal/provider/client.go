package provider

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// errBadAddress replaces net/url's errors, which quote the address and any password in it.
var errBadAddress = errors.New("the model's baseUrl is not a valid address")

// transport is shared, so that a reloaded configuration keeps its connections and leaks none.
var transport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 128
	t.WriteBufferSize = 32 << 10 // Most prompts then leave in one write.
	return t
}()

// Client makes the requests to one server, for the vendors' SDKs too. It follows no redirect,
// so a key goes only to the server that it was meant for.
type Client struct {
	options Options
	// base is nil if the address is not valid.
	base *url.URL
	user *url.Userinfo
}

// NewClient returns a client for o.BaseURL, whose query is dropped. The key is sent as a bearer
// token. Without one, a password in the address is sent.
func NewClient(o Options) *Client {
	c := &Client{options: o}
	if base, err := url.Parse(o.BaseURL); err == nil && base.Host != "" && (base.Scheme == "http" || base.Scheme == "https") {
		c.base, c.user = base, base.User
		base.RawQuery, base.Fragment, base.User = "", "", nil
	}
	return c
}

// BaseURL returns the address for an SDK: it has no password, and ends in a slash.
func (c *Client) BaseURL() (string, error) {
	if c.base == nil {
		return "", errBadAddress
	}
	return strings.TrimRight(c.base.String(), "/") + "/", nil
}

// Do sends a request with the credentials and the configured headers. A status of 300 or more is
// a *Failure. So is a failure of the connection, or silence, also while the body is read.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	ctx, idle := startIdleTimer(req.Context(), c.options.IdleTimeout)
	req = req.Clone(ctx)
	c.addHeaders(req)
	resp, err := transport.RoundTrip(req)
	if err != nil {
		defer idle.stop()
		return nil, idle.failure(err)
	}
	resp.Body = newBody(resp.Body, idle)
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(resp.Body, MaxResponseBytes)) // The status is enough to go by.
	failure := ParseFailure(text)
	failure.Status, failure.inHeader = resp.StatusCode, true
	if wait := retryAfter(resp.Header); wait != nil {
		failure.retryAfter = wait
	}
	failure.final = resp.Header.Get("X-Should-Retry") == "false"
	return nil, failure
}

func (c *Client) addHeaders(req *http.Request) {
	req.Header.Set("User-Agent", "greenroom")
	req.Header.Del("Authorization")
	if key := strings.TrimSpace(c.options.APIKey); key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	} else if password, ok := c.user.Password(); ok {
		req.SetBasicAuth(c.user.Username(), password)
	}
	for name, value := range c.options.Headers {
		req.Header.Set(name, value)
	}
}

// Post sends payload as JSON to a path below the base. The caller closes the response's body.
func (c *Client) Post(ctx context.Context, path string, payload any) (*http.Response, error) {
	data, err := json.Marshal(payload)
	if err != nil {
		return nil, fmt.Errorf("the request cannot be written: %w", err)
	}
	return c.send(ctx, http.MethodPost, path, bytes.NewReader(data))
}

// Get decodes the JSON at a path below the base.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	resp, err := c.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := ReadAll(resp.Body, MaxResponseBytes)
	if err == nil && json.Unmarshal(data, into) != nil {
		return ErrMalformed
	}
	return err
}

func (c *Client) send(ctx context.Context, method, path string, payload io.Reader) (*http.Response, error) {
	base, err := c.BaseURL()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, base+path, payload)
	if err != nil {
		return nil, errBadAddress
	}
	req.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}}
	return c.Do(req)
}

// connectionFailure names the cause but not the address, since a room full of people will read it.
func connectionFailure(err error) *Failure {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Failure{Message: "its server's certificate is not trusted", unsent: true, final: true}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return &Failure{Message: "its server's name was not found", unsent: true}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return &Failure{Message: "its server cannot be reached", unsent: true}
	}
	return &Failure{Message: "the connection failed"}
}

// retryAfter returns the wait that the server asks for, or nil.
func retryAfter(h http.Header) *time.Duration {
	const forever = 1e6 // seconds; more would overflow
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return new(time.Duration(min(ms, forever*1000) * float64(time.Millisecond)))
	}
	if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && s >= 0 {
		return new(time.Duration(min(s, forever) * float64(time.Second)))
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return new(max(time.Until(at), 0))
	}
	return nil
}
