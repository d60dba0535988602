// Package ports reserves loopback ports for a test that must know a server's port before it starts.
package ports

import (
	"net"
	"net/http"
	"strconv"
	"time"
)

// Reserve returns a port that a server can listen on. Until release, the system assigns it to no
// other test, because it is the local port of an open connection.
func Reserve() (port int, release func(), err error) {
	l, err := net.Listen("tcp", Address(0))
	if err != nil {
		return 0, nil, err
	}
	defer l.Close()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return 0, nil, err
	}
	server, err := l.Accept()
	if err != nil {
		client.Close()
		return 0, nil, err
	}
	return l.Addr().(*net.TCPAddr).Port, func() {
		client.Close()
		server.Close()
	}, nil
}

// Address returns a loopback port as HOST:PORT.
func Address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// ServesHTTP reports whether a request gets any response. An accepted connection is not enough:
// a process that is being started keeps a copy of Reserve's listener for a moment.
func ServesHTTP(port int) bool {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Head("http://" + Address(port) + "/ready")
	if err == nil {
		resp.Body.Close()
	}
	return err == nil
}
