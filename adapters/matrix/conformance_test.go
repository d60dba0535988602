package matrix

import (
	"path/filepath"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
)

var _ chattest.FullChat = (*chat)(nil)

func TestMain(m *testing.M) {
	defer dendrite.StopShared()
	m.Run()
}

func TestConformance(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Platform { return dendrite.New(t) }, connect, adapters.PlatformNamed("matrix").Lacks...)
}

// stateDirs holds each test's folder, which its adapters share as a restarted gateway's would.
var stateDirs sync.Map

func connect(t *testing.T, p chattest.Platform, bot chattest.Bot) adapters.Chat {
	dir, _ := stateDirs.LoadOrStore(t, filepath.Join(t.TempDir(), "state"))
	c, err := New(adapters.ChatOptions{Token: bot.Token, APIURL: p.APIURL(), StateDir: dir.(string)})
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
