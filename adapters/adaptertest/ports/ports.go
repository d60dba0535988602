// Package ports reserves loopback ports for a test that must know a server's port before it starts.
package ports

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

// Reserve returns the first of n ports in a row that a server can listen on. Until release, the
// system assigns them to no other test: each is the local port of an open connection.
func Reserve(n int) (first int, release func(), err error) {
	var conns []io.Closer
	release = func() {
		for _, conn := range conns {
			conn.Close()
		}
	}
	for held := 0; held < n; held++ {
		l, err := net.Listen("tcp", Address(first+held))
		if err != nil && held > 0 {
			first, held = 0, -1
			continue
		}
		if err == nil {
			first = l.Addr().(*net.TCPAddr).Port - held
			conns, err = connect(l, conns)
		}
		if err != nil {
			release()
			return 0, nil, err
		}
	}
	return first, release, nil
}

// connect closes a listener, and appends both ends of one connection to it.
func connect(l net.Listener, conns []io.Closer) ([]io.Closer, error) {
	defer l.Close()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return conns, err
	}
	server, err := l.Accept()
	if err != nil {
		return append(conns, client), err
	}
	return append(conns, client, server), nil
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
