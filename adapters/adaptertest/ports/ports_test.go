package ports

import (
	"net"
	"net/http"
	"testing"
)

func reserve(t *testing.T) int {
	t.Helper()
	port, release, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return port
}

func listen(t *testing.T, port int) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", Address(port))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// Of ports that were only closed, the system would assign some again here.
func TestAReservedPortIsNotAssignedAgain(t *testing.T) {
	reserved := map[int]bool{}
	for range 50 {
		reserved[reserve(t)] = true
	}
	for range 5000 {
		l := listen(t, 0)
		l.Close()
		if port := l.Addr().(*net.TCPAddr).Port; reserved[port] {
			t.Fatalf("port %d was assigned again", port)
		}
	}
}

func TestAServerCanListenOnAReservedPort(t *testing.T) {
	port := reserve(t)
	if ServesHTTP(port) {
		t.Errorf("port %d is served before a server listens", port)
	}
	l := listen(t, port)
	defer l.Close()
	go func() { _ = http.Serve(l, http.NotFoundHandler()) }() // It ends with the listener.
	if !ServesHTTP(port) {
		t.Errorf("port %d is not served", port)
	}
}
