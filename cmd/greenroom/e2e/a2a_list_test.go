package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

type a2aListed struct {
	ID     string
	Status struct {
		State     string
		Timestamp time.Time
	}
	History []struct {
		Role  string
		Parts []struct{ Text string }
	}
}

type a2aPage struct {
	body                string
	Tasks               []a2aListed
	NextPageToken       string
	PageSize, TotalSize int
}

func (c a2aCaller) list(format string, args ...any) a2aPage {
	c.t.Helper()
	body := c.call("ListTasks", fmt.Sprintf(format, args...)).body
	var response struct{ Result *a2aPage }
	if err := json.Unmarshal([]byte(body), &response); err != nil || response.Result == nil {
		c.t.Fatalf("the list is %.300s: %v", body, err)
	}
	response.Result.body = body
	return *response.Result
}

// lists checks that a filter gives those tasks, in any order, on one page.
func (c a2aCaller) lists(params string, want ...string) {
	c.t.Helper()
	page := c.list("%s", params)
	if !slices.Equal(slices.Sorted(slices.Values(page.ids())), slices.Sorted(slices.Values(want))) || page.TotalSize != len(want) {
		c.t.Errorf("%s lists %q of %d, want %q", params, page.ids(), page.TotalSize, want)
	}
	a2aSays(c.t, page.body, `"tasks":[`, `"nextPageToken":""`)
}

func (p a2aPage) ids() (ids []string) {
	for _, task := range p.Tasks {
		ids = append(ids, task.ID)
	}
	return ids
}

func TestACallerListsItsOwnTasks(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, a2aBuilder, "")
	g := pair.far.Serve()
	shop, other := a2aCaller{t, g, "builder", a2aToken}, a2aCaller{t, g, "builder", a2aOtherToken}
	shop.lists(`{}`)

	const inC = `, "contextId": "c"`
	hold := func(id string) string {
		return shop.call("SendMessage", `{"message": {"messageId": "`+id+`", "parts": [{"text": "hold"}]}, "configuration": {"returnImmediately": true}}`).Result.Task.ID
	}
	asking, first, second := shop.send("1", "ask me", "").Result.Task.ID, shop.send("2", "one", inC).Result.Task.ID, shop.send("3", "two", inC).Result.Task.ID
	working, cancelled := hold("4"), hold("5")
	shop.call("CancelTask", fmt.Sprintf(`{"id": %q}`, cancelled))
	others := []string{other.send("1", "mine", inC).Result.Task.ID, other.send("2", "ask me", "").Result.Task.ID}

	shop.lists(`{}`, asking, first, second, working, cancelled)
	other.lists(`{"status": "TASK_STATE_UNSPECIFIED"}`, others...)
	a2aCaller{t, g, "planner", a2aToken}.lists(`{}`)
	shop.lists(`{"contextId": "c"}`, first, second)
	shop.lists(`{"contextId": "C"}`)
	shop.lists(`{"contextId": "\u0000"}`)
	shop.lists(`{"status": "TASK_STATE_COMPLETED"}`, first, second)
	shop.lists(`{"status": "TASK_STATE_WORKING"}`, working)
	shop.lists(`{"status": "TASK_STATE_INPUT_REQUIRED"}`, asking)
	shop.lists(`{"status": "TASK_STATE_CANCELED"}`, cancelled)
	shop.lists(`{"status": "TASK_STATE_CANCELED", "contextId": "c"}`)
	shop.lists(`{"status": "TASK_STATE_REJECTED"}`)

	g.Kill()
	shop.g = pair.far.Serve()
	other.g = shop.g
	shop.send("6", "Blue.", fmt.Sprintf(`, "taskId": %q`, asking))
	all := shop.list(`{}`)
	if len(all.Tasks) != 5 || all.Tasks[0].ID != asking || all.PageSize != 50 ||
		!slices.IsSortedFunc(all.Tasks, func(a, b a2aListed) int { return b.Status.Timestamp.Compare(a.Status.Timestamp) }) {
		t.Fatalf("the oldest task changed last, and the list is %s", all.body)
	}
	since := all.Tasks[0].Status.Timestamp
	shop.lists(fmt.Sprintf(`{"statusTimestampAfter": %q}`, since.Format(time.RFC3339Nano)), asking)
	shop.lists(fmt.Sprintf(`{"statusTimestampAfter": %q}`, since.Add(time.Microsecond).Format(time.RFC3339Nano)))

	for size := 1; size <= 5; size++ {
		page := shop.list(`{"pageSize": %d}`, size)
		ids, pages := page.ids(), 1
		for ; page.NextPageToken != "" && pages < 9; pages++ {
			if stolen := other.list(`{"pageToken": %q}`, page.NextPageToken); slices.ContainsFunc(stolen.ids(), func(id string) bool { return !slices.Contains(others, id) }) {
				t.Errorf("another caller's token lists %s", stolen.body)
			}
			page = shop.list(`{"pageSize": %d, "pageToken": %q}`, size, page.NextPageToken)
			ids = append(ids, page.ids()...)
		}
		if !slices.Equal(ids, all.ids()) || pages != (4+size)/size || page.TotalSize != 5 {
			t.Errorf("%d pages of %d give %q of %d, want %q", pages, size, ids, page.TotalSize, all.ids())
		}
	}

	if strings.Contains(all.body, "artifacts") || strings.Contains(all.body, "history") {
		t.Errorf("the list has what was not asked for: %s", all.body)
	}
	a2aSays(t, shop.list(`{"includeArtifacts": true}`).body, "Heard: one", "Heard: two")
	for length, want := range map[int]string{
		0: "[]",
		2: "[{ROLE_AGENT [{Which colour?}]} {ROLE_USER [{Blue.}]}]",
		9: "[{ROLE_USER [{ask me}]} {ROLE_AGENT [{Which colour?}]} {ROLE_USER [{Blue.}]}]",
	} {
		if got := fmt.Sprint(shop.list(`{"historyLength": %d}`, length).Tasks[0].History); got != want {
			t.Errorf("a history of %d is %s, want %s", length, got, want)
		}
	}
	a2aSays(t, shop.call("GetTask", fmt.Sprintf(`{"id": %q, "historyLength": 2}`, asking)).body, `"history"`, "Which colour?")
}

func TestAPageOfLargeTasksEndsEarly(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, a2aBuilder, a2aWorkspace)
	pair.far.Write("work/big.bin", strings.Repeat("x", 13<<20))
	shop := a2aCaller{t, pair.far.Serve(), "builder", a2aToken}
	ids := []string{shop.send("1", "attach big.bin", "").Result.Task.ID, shop.send("2", "attach big.bin", "").Result.Task.ID}
	shop.lists(`{}`, ids...)
	first := shop.list(`{"includeArtifacts": true}`)
	second := shop.list(`{"includeArtifacts": true, "pageToken": %q}`, first.NextPageToken)
	if !slices.Equal(first.ids(), ids[1:]) || !slices.Equal(second.ids(), ids[:1]) || second.NextPageToken != "" {
		t.Errorf("the pages are %q and %q, of %q", first.ids(), second.ids(), ids)
	}
}

func TestJSONRPCErrorCodes(t *testing.T) {
	t.Parallel()
	g := newA2APair(t, a2aBuilder, "").far.Serve()
	call := func(method, params string) string {
		return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 7, "method": %q, "params": %s}`, method, params)
	}
	for _, tt := range []struct {
		body, version string
		code          int
		id            string
	}{
		{``, "", -32700, "null"},
		{`not JSON`, "", -32700, "null"},
		{`404 is not JSON`, "", -32700, "null"},
		{call("ListTasks", `{}`) + ` and more`, "", -32700, "null"},
		{`"text"`, "", -32600, "null"},
		{`[` + call("ListTasks", `{}`) + `]`, "", -32600, "null"},
		{`{"jsonrpc": "2.0", "id": 7, "method": 1}`, "", -32600, "7"},
		{`{"jsonrpc": "1.0", "id": "a", "method": "ListTasks"}`, "", -32600, `"a"`},
		{`{"jsonrpc": "2.0", "id": {}, "method": "ListTasks"}`, "", -32600, "null"},
		{`{"jsonrpc": "2.0", "id": 7, "method": "Dance"}`, "", -32601, "7"},
		{`{"jsonrpc": "2.0", "id": 7, "method": "ListTasks"}`, "1.0", 0, "7"},
		{`{"jsonrpc": "2.0", "id": 7, "method": "GetTask"}`, "", -32602, "7"},
		{`{"jsonrpc": "2.0", "id": 7, "method": "SendMessage"}`, "", -32602, "7"},
		{call("SendMessage", `{"message": {"messageId": "1", "parts": [{"raw": "?"}]}}`), "", -32602, "7"},
		{call("GetTask", `{"id": "a", "historyLength": -1}`), "", -32602, "7"},
		{call("ListTasks", `{"historyLength": -1}`), "", -32602, "7"},
		{call("ListTasks", `{"pageSize": 0}`), "", -32602, "7"},
		{call("ListTasks", `{"pageSize": 101}`), "", -32602, "7"},
		{call("ListTasks", `{"pageToken": "next"}`), "", -32602, "7"},
		{call("ListTasks", `{"status": "working"}`), "", -32602, "7"},
		{call("ListTasks", `{"statusTimestampAfter": "today"}`), "", -32602, "7"},
		{call("ListTasks", `{}`), "0.3", -32009, "7"},
	} {
		status, body := g.Request(http.MethodPost, "/a2a/builder", tt.body, "Authorization", "Bearer "+a2aToken, "A2A-Version", tt.version)
		var got struct {
			ID    json.RawMessage
			Error struct{ Code int }
		}
		if err := json.Unmarshal([]byte(body), &got); err != nil || status != http.StatusOK || got.Error.Code != tt.code || string(got.ID) != tt.id {
			t.Errorf("%s is answered %d %s, want the code %d and the id %s", tt.body, status, body, tt.code, tt.id)
		}
	}
}

func TestTheCardCanBeCached(t *testing.T) {
	t.Parallel()
	g := rig.NewSite(t, rig.ModelsYAML(fakemodel.New(t, a2aBuilder))+a2aMailbox+a2aExposures).Serve()
	get := func(agent, token, etag string) (int, http.Header) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/a2a/"+agent+"/.well-known/agent-card.json", nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "If-None-Match": {etag}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode, response.Header
	}
	status, header := get("builder", a2aToken, "")
	etag := header.Get("ETag")
	if status != http.StatusOK || header.Get("Cache-Control") != "private, max-age=60" || header.Get("Content-Type") != "application/json" {
		t.Errorf("the card answers %d %v", status, header)
	}
	for want, given := range map[int][2]string{
		http.StatusNotModified: {"builder", a2aToken}, http.StatusOK: {"planner", a2aToken}, http.StatusUnauthorized: {"builder", "wrong"},
	} {
		if status, _ := get(given[0], given[1], etag); status != want {
			t.Errorf("%q with the ETag %s gets %d, want %d", given, etag, status, want)
		}
	}
}
