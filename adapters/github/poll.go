package github

import (
	"context"
	"net/http"
	"sync"
)

// maxRemembered bounds the answers that are kept for polling. Few are polled at any one time.
const maxRemembered = 256

// memory keeps what was made of each polled address's last answer.
type memory struct {
	mu      sync.Mutex
	answers map[string]remembered
}

type remembered struct {
	etag  string
	value any
}

func (m *memory) recall(address string) remembered {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.answers[address]
}

func (m *memory) keep(address string, answer remembered) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= maxRemembered {
		m.answers = map[string]remembered{}
	}
	m.answers[address] = answer
}

// poll makes a conditional request. If the answer has changed, digest makes the result of it and of the
// query of its next page. Otherwise the last result stands, at no cost to the rate limit.
func poll[Answer, Result any](
	ctx context.Context, t *tracker, address string, digest func(answer Answer, next string) (Result, error),
) (result Result, err error) {
	req, err := t.api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return result, err
	}
	last := t.polled.recall(address)
	if last.etag != "" {
		req.Header.Set("If-None-Match", last.etag)
	}
	answer, resp, err := do[Answer](ctx, t.api, req)
	if unchanged, known := last.value.(Result); known && statusOf(err) == http.StatusNotModified {
		return unchanged, nil
	}
	if err != nil {
		return result, err
	}
	if result, err = digest(answer, nextOf(resp)); err == nil {
		t.polled.keep(address, remembered{resp.Header.Get("ETag"), result})
	}
	return result, err
}
