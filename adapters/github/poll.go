package github

import (
	"context"
	"net/http"
)

// maxPollResults is the size of the cache of poll results. Each open pull request takes three.
const maxPollResults = 1024

type pollResult struct {
	etag  string
	value any
}

// poll makes a conditional request. If the response has changed, convert builds the result from it and
// from the query of its next page. Otherwise poll returns the cached result, which costs no rate limit.
func poll[Body, Result any](
	ctx context.Context, t *tracker, address string, convert func(answer Body, next string) (Result, error),
) (result Result, err error) {
	req, err := t.api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return result, err
	}
	last, _ := t.polled.Get(address)
	if last.etag != "" {
		req.Header.Set("If-None-Match", last.etag)
	}
	answer, resp, err := do[Body](ctx, t.api, req)
	if unchanged, known := last.value.(Result); known && statusOf(err) == http.StatusNotModified {
		return unchanged, nil
	}
	if err != nil {
		return result, err
	}
	if result, err = convert(answer, nextOf(resp)); err == nil {
		t.polled.Add(address, pollResult{resp.Header.Get("ETag"), result})
	}
	return result, err
}
