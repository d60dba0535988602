// Package chathttp holds what the chat adapters share of HTTP.
package chathttp

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

// NewTransport returns one that uses the environment's proxy, and gives up on a connection that is silent for timeout.
func NewTransport(timeout time.Duration) *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: timeout, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true,
		// Without pings, every call would go on sharing an HTTP/2 connection that is dead.
		HTTP2: &http.HTTP2Config{SendPingTimeout: timeout},
	}
}

// ReadFile reads a download, and fails rather than return more than limit bytes.
func ReadFile(body io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file has over %d bytes", limit)
	}
	return data, err
}
