package a2a

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// A response may be as large as a model's, plus its files.
const (
	maxPlainBytes    = 4 << 20
	maxResponseBytes = maxPlainBytes + maxEncodedFileBytes
)

// connections is shared by all remotes, so that a reload leaves no pool behind.
var connections = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost = 64
	return t
}()

// RoundTrip refuses requests to any other origin than the agent's. Every error is a *requestError.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if !sameOrigin(request.URL, r.base) {
		return nil, errOtherOrigin
	}
	request = request.Clone(request.Context())
	request.Header.Set(a2a.SvcParamVersion, string(a2a.Version))
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := connections.RoundTrip(request)
	if err != nil {
		return nil, networkError(err)
	}
	response.Body = &limitedBody{ReadCloser: http.MaxBytesReader(nil, response.Body, maxResponseBytes)}
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		err = statusError(response.StatusCode)
	case response.ContentLength > maxResponseBytes:
		err = errOversized
	default:
		return response, nil
	}
	response.Body.Close()
	return nil, err
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

func networkError(err error) *requestError {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &requestError{cause: "its TLS certificate is not trusted", fix: "fix the certificate, or name its authority in SSL_CERT_FILE"}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return &requestError{cause: "it does not speak TLS", fix: "check whether its url should start with http://"}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &requestError{cause: "it cannot be reached", fix: fixRunning, retryClass: notReceived}
	}
	return errConnectionLost
}

// limitedBody tells a response that was cut off, or is too long, from one that is malformed.
type limitedBody struct {
	io.ReadCloser
	// marks counts JSON's punctuation. Base64 has none, and dense JSON takes far more memory once decoded.
	marks int
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	for _, mark := range []byte(`{}[],:"`) {
		b.marks += bytes.Count(p[:n], []byte{mark})
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over || b.marks > maxPlainBytes {
		return 0, errOversized
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, errConnectionLost
	}
	return n, err
}
