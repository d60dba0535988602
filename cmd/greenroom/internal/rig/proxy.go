package rig

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
)

// Proxy passes loopback connections on to a server, and can act as if that had stopped.
type Proxy struct {
	// Addr is the host and port to use in place of the server's.
	Addr string

	tb testing.TB
	mu sync.Mutex
	// up ends when the proxy is cut.
	up  context.Context
	cut context.CancelFunc
}

// NewProxy starts a proxy that stops with the test.
func NewProxy(tb testing.TB, server string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	p := &Proxy{Addr: listener.Addr().String(), tb: tb}
	p.Restore()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.carry(client, server)
		}
	}()
	return p
}

// Cut ends every connection, and hangs up on new ones until Restore.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Restore lets connections through again.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.up, p.cut = context.WithCancel(p.tb.Context())
}

func (p *Proxy) carry(client net.Conn, address string) {
	defer client.Close()
	p.mu.Lock()
	up := p.up
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(up, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	open, hangUp := context.WithCancel(up)
	defer hangUp()
	for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
		go func() {
			defer hangUp()
			_, _ = io.Copy(whileOpen{open, to}, from) // Either way, the connection is over.
		}()
	}
	<-open.Done()
}

// whileOpen lets no byte through once Cut has returned.
type whileOpen struct {
	open context.Context
	to   io.Writer
}

func (w whileOpen) Write(p []byte) (int, error) {
	if err := w.open.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
