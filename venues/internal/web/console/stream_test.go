package console

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// listen opens a stream, and returns a function that waits for its next update.
func (s site) listen(path string) func() string {
	s.tb.Helper()
	server := httptest.NewServer(s.mux)
	s.tb.Cleanup(server.Close)
	response, err := (&http.Client{Timeout: time.Minute}).Get(server.URL + path)
	if err != nil {
		s.tb.Fatal(err)
	}
	s.tb.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func() (html string) {
		s.tb.Helper()
		for {
			line, err := lines.ReadString('\n')
			if data, isData := strings.CutPrefix(line, "data: "); isData && err == nil {
				if err = json.Unmarshal([]byte(data), &html); err == nil {
					return html
				}
			}
			if err != nil {
				s.tb.Fatalf("%s: %v", path, err)
			}
		}
	}
}

func TestAStreamReadsOnlyAfterAChange(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var (
			hub            watch.Hub[string]
			reads, version atomic.Int64
		)
		closing, response := make(chan struct{}), httptest.NewRecorder()
		read := func(context.Context) (update, error) {
			reads.Add(1)
			return update{stepped: hub.Changed(""), html: fmt.Sprintf("<p>\n%d", version.Load())}, nil
		}
		go (&Console{Closing: closing}).stream(func(*http.Request) (feed, error) { return read, nil })(response, httptest.NewRequest(http.MethodGet, "/", nil))
		wantReads := func(after string, want int64) {
			t.Helper()
			time.Sleep(24 * time.Hour)
			if got := reads.Swap(0); got != want {
				t.Errorf("after %s it read %d times, want %d", after, got, want)
			}
		}

		wantReads("opening", 1)
		wantReads("an idle day", 0)
		for range 50 {
			version.Add(1)
			hub.Notify("")
			time.Sleep(time.Millisecond)
		}
		wantReads("a burst", 2)
		hub.Notify("")
		wantReads("a change that does not show", 1)

		close(closing)
		synctest.Wait()
		wantAll(t, response.Body.String(), `data: "<p>\\n(\d+)"\n\n`, "0", "1", "50")
	})
}

func TestTheChatStreamResumesWhereThePageEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.post(said("root", "", "On the page"))
	stream := all(s.get("/"), `data-stream="(.*?)"`)[0]
	var missed []string
	for i := range 2*postsPerPage + 5 {
		missed = append(missed, fmt.Sprint("m", i))
		s.post(said(missed[i], "", "While connecting"))
	}

	next := s.listen(stream)
	wantAll(t, next()+next()+next(), `data-id="(.*?)"`, missed...)
	s.post(said("reply", "root", "In a thread"))
	s.Posted.Notify(exampleRoom)
	changes := next()
	wantAll(t, changes, `data-id="(.*?)"`)
	wantText(t, changes, `id="replies-1"`, "1 message in thread", "<span>On the page</span>")
}

func TestTheIssueAppearsOnceItIsWritten(t *testing.T) {
	t.Parallel()
	s, p := newSite(t), timelinetest.Play(t, "scripted")
	s.keep(p.State)
	s.write(func(tx *store.Tx) error {
		return tx.Enqueue(store.OutboxItem{Destination: store.GitHub, Queue: string(p.ID), Data: []byte("{}")})
	})
	page, list := s.listen("/console/live/workrooms/"+p.ID.Short()), s.listen("/console/live/workrooms")
	wantAll(t, page(), `href="(https.*?)"`)
	wantText(t, list(), "waiting since")

	const issue = "https://github.example/o/r/issues/7"
	s.write(func(tx *store.Tx) error {
		if err := tx.SetIssue(p.ID, adapters.Issue{Repo: "o/r", Number: 7, URL: issue}); err != nil {
			return err
		}
		return tx.RemoveItem(1)
	})
	wantAll(t, page(), `href="(https.*?)"`, issue)
	wantText(t, list(), "issue #7")
}
