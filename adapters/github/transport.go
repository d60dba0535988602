package github

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

const maxRedirects = 5

// transport adds the token, and follows redirects itself: net/http would turn a write into a GET,
// which then seems to succeed.
type transport struct {
	root  *url.URL
	token atomic.Pointer[string]
	// app is nil if the token never changes.
	app *installation
	// rejected is the last token that got a 401.
	rejected atomic.Pointer[string]
	// lag is how far GitHub's clock was behind ours at its last response, as a time.Duration.
	lag atomic.Int64
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.app != nil {
		if refusal, err := t.renew(req.Context()); refusal != nil || err != nil {
			return refusal, err
		}
	}
	token := t.token.Load()
	resp, err := t.send(req, *token)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		t.rejected.Store(token)
	}
	return resp, err
}

// redact masks the token, which a proxy's message may repeat.
func (t *transport) redact(message string) string {
	if token := *t.token.Load(); token != "" {
		return strings.ReplaceAll(message, token, "[token]")
	}
	return message
}

func (t *transport) send(req *http.Request, credential string) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+credential)
	for hops := 0; ; hops++ {
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		target, follow := t.redirect(resp)
		if !follow || hops == maxRedirects {
			t.inspect(resp.Header)
			return resp, nil
		}
		resp.Body.Close()
		req = req.Clone(req.Context())
		req.URL = target
		if req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

var belowIssue = regexp.MustCompile(`/issues/\d+(/[a-z].*)$`)

// redirect returns where to repeat a request, if the response asks for that and it is safe.
func (t *transport) redirect(resp *http.Response) (target *url.URL, follow bool) {
	if !isRedirect(resp.StatusCode) {
		return nil, false
	}
	target, err := resp.Location()
	if err != nil || target.Scheme != t.root.Scheme || !strings.EqualFold(target.Host, t.root.Host) {
		return nil, false
	}
	// A comment that was redirected to the issue itself could replace the issue's body.
	part := belowIssue.FindStringSubmatch(resp.Request.URL.Path)
	return target, part == nil || strings.HasSuffix(target.Path, part[1])
}

// isRedirect leaves out 303, which says that the work was done.
func isRedirect(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusFound ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

func (t *transport) inspect(header http.Header) {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		t.lag.Store(int64(time.Since(date)))
	}
	// go-github takes the quota's reset for the end of a secondary limit that names no wait, and
	// would refuse every call for up to an hour.
	if !quotaSpent(header) {
		header.Del(headerReset)
	}
}

func (t *transport) clockLag() time.Duration { return time.Duration(t.lag.Load()) }
