package npmtest

import (
	"net/http"
	"testing"
)

func TestServe(t *testing.T) {
	url := Serve(t, "emulate", "start", "--host", "127.0.0.1", "--port", Port, "--service", "github")
	resp, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
}
