// Package otlp exports each closed engagement as an OpenTelemetry trace, which it makes from the journal.
//
// It speaks OTLP over HTTP itself, because the SDK's exporter links gRPC into the binary.
package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Settings are what the standard variables say.
type Settings struct {
	url                 string
	json, gzip, content bool
	headers, resource   map[string]string
	timeout             time.Duration
	tls                 *tls.Config
}

// ReadSettings returns nil if no endpoint is set. An error names a variable, and holds no value that may be secret.
func ReadSettings(getenv func(string) string) (*Settings, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	option := func(name string) string {
		return cmp.Or(get("OTEL_EXPORTER_OTLP_TRACES_"+name), get("OTEL_EXPORTER_OTLP_"+name))
	}
	exporters := strings.ToLower(cmp.Or(get("OTEL_TRACES_EXPORTER"), "otlp"))
	if option("ENDPOINT") == "" || strings.EqualFold(get("OTEL_SDK_DISABLED"), "true") || !strings.Contains(exporters, "otlp") {
		return nil, nil
	}
	endpoint, err := url.Parse(option("ENDPOINT"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must begin with http:// or https://")
	}
	if get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		endpoint = endpoint.JoinPath("v1", "traces")
	}
	protocol := strings.ToLower(cmp.Or(option("PROTOCOL"), "http/protobuf"))
	if protocol != "http/protobuf" && protocol != "http/json" {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, not %.40q; a collector takes those on port 4318", protocol)
	}
	millis, err := strconv.ParseUint(cmp.Or(option("TIMEOUT"), "10000"), 10, 31)
	if err != nil {
		return nil, errors.New("OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds")
	}
	s := &Settings{
		url: endpoint.String(), json: protocol == "http/json", gzip: strings.EqualFold(option("COMPRESSION"), "gzip"), timeout: time.Duration(millis) * time.Millisecond,
		content: slices.Contains([]string{"true", "span_only", "span_and_event"}, strings.ToLower(get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))),
	}
	var headersErr, resourceErr, tlsErr error
	s.headers, headersErr = pairs("OTEL_EXPORTER_OTLP_HEADERS", option("HEADERS"))
	s.resource, resourceErr = pairs("OTEL_RESOURCE_ATTRIBUTES", get("OTEL_RESOURCE_ATTRIBUTES"))
	s.resource["service.name"] = cmp.Or(get("OTEL_SERVICE_NAME"), s.resource["service.name"], "greenroom")
	s.tls, tlsErr = tlsOf(option("CERTIFICATE"), option("CLIENT_CERTIFICATE"), option("CLIENT_KEY"))
	if err := errors.Join(headersErr, resourceErr, tlsErr); err != nil {
		return nil, err
	}
	return s, nil
}

// pairs reads a=1,b=2, whose values are percent-encoded.
func pairs(variable, text string) (map[string]string, error) {
	all := map[string]string{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		key, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if key = strings.TrimSpace(key); !found || key == "" || err != nil {
			return all, fmt.Errorf("%s must look like name=value,name=value, with each value percent-encoded", variable)
		}
		if value != "" {
			all[key] = value
		}
	}
	return all, nil
}

func tlsOf(authorityFile, certificateFile, keyFile string) (*tls.Config, error) {
	config := new(tls.Config)
	if authorityFile != "" {
		data, err := os.ReadFile(authorityFile)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, errors.Join(errors.New("OTEL_EXPORTER_OTLP_CERTIFICATE must name a file of PEM certificates"), err)
		}
	}
	if certificateFile != "" {
		certificate, err := tls.LoadX509KeyPair(certificateFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
