package e2e

import (
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	site := emptySite(t)
	offered := func(words ...string) string {
		t.Helper()
		r := site.Run(append([]string{"__complete"}, words...)...)
		wantRun(t, r, 0)
		return strings.TrimSpace(r.Stdout[:strings.LastIndex(r.Stdout, ":")])
	}
	if got := offered("chat", "--venue", "") + offered("trace", ""); got != "" {
		t.Errorf("with no file, the shell is offered %q", got)
	}
	if got := offered("init", "--platform", ""); got != "sandbox\ndiscord\nmatrix\nslack\ntelegram" {
		t.Errorf("the platforms are %q", got)
	}

	wantRun(t, site.Run("init", "-c", "room.yaml"), 0)
	wantRun(t, site.Run("chat", "-c", "room.yaml", "Plan a login page"), 0)
	if got := offered("chat", "-c", "room.yaml", "--venue", ""); got != "product-room" {
		t.Errorf("the venues are %q", got)
	}
	id := offered("trace", "-c", "room.yaml", "")
	wantRun(t, site.Run("trace", "-c", "room.yaml", id), 0, "Plan a login page")
	if got := offered("trace", "-c", "room.yaml", id+"x"); got != "" {
		t.Errorf("no id begins so, but the shell is offered %q", got)
	}
}
