package npmtest

import (
	"net/http"
	"testing"
)

func TestServePorts(t *testing.T) {
	for _, url := range ServePorts(t, 2, "emulate", "start", "--host", "127.0.0.1", "--port", Port, "--service", "github,slack") {
		resp, err := http.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
	}
}
