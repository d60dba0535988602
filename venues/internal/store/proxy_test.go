package store

import (
	"net"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy stands between a store and its server, and fails as a network does.
type proxy struct {
	// url reaches the database through the proxy, without TLS.
	url string

	mu       sync.Mutex
	links    []*link
	isDown   bool
	unfrozen chan struct{}
	pattern  *regexp.Regexp
	hook     func(*link)
}

type link struct {
	client, server net.Conn
	// answered, if set, runs before the server's next answer is passed on.
	answered atomic.Pointer[func()]
}

func (l *link) cut() {
	l.client.Close()
	l.server.Close()
}

func newProxy(t *testing.T, location string) *proxy {
	listener, u := must(net.Listen("tcp", "127.0.0.1:0")), must(url.Parse(location))
	server := u.Host
	u.Host, u.RawQuery = listener.Addr().String(), map[string]string{"postgres": "sslmode=disable", "mysql": "tls=false"}[u.Scheme]
	p := &proxy{url: u.String(), unfrozen: make(chan struct{})}
	p.unfreeze()

	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l := &link{client: client, server: must(net.Dial("tcp", server))}
			p.mu.Lock()
			if p.links = append(p.links, l); p.isDown {
				l.cut()
			}
			p.mu.Unlock()
			running.Go(func() { p.forward(l, l.client, l.server) })
			running.Go(func() { p.forward(l, l.server, l.client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.down()
		p.unfreeze()
		running.Wait()
	})
	return p
}

func (p *proxy) forward(l *link, from, to net.Conn) {
	defer l.cut()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if from == l.client {
			p.hookFor(buffer[:n])(l)
		} else if answered := l.answered.Swap(nil); answered != nil {
			(*answered)()
		}
		p.mu.Lock()
		unfrozen := p.unfrozen
		p.mu.Unlock()
		<-unfrozen // A frozen proxy also delays closing the connection.
		if err != nil || errorOf(to.Write(buffer[:n])) != nil {
			return
		}
	}
}

func (p *proxy) hookFor(sent []byte) func(*link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pattern == nil || !p.pattern.Match(sent) {
		return func(*link) {}
	}
	p.pattern = nil
	return p.hook
}

// on runs hook before the next statement that contains these whole words is passed on.
func (p *proxy) on(words string, hook func(*link)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pattern, p.hook = regexp.MustCompile(regexp.QuoteMeta(words)+`(\W|$)`), hook
}

// down cuts every connection, and each new one until up.
func (p *proxy) down() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isDown = true
	for _, l := range p.links {
		l.cut()
	}
}

func (p *proxy) up() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isDown = false
}

// freeze holds all traffic until unfreeze. To the server, the store is then a paused process.
func (p *proxy) freeze() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unfrozen = make(chan struct{})
}

func (p *proxy) unfreeze() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !isClosed(p.unfrozen) {
		close(p.unfrozen)
	}
}
