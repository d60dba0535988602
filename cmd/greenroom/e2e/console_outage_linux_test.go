package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestConsoleFollowsAHangAndANewDatabase(t *testing.T) {
	t.Parallel()
	yaml := rig.SandboxYAML(fakemodel.New(t, rig.Standard))
	g := rig.NewSite(t, yaml).Serve()
	b := openBrowser(t)
	b.loadsMayFail.Store(true)
	b.visit(g.URL)
	b.say("@builder Draft it")
	b.awaitText(".post .prose", "@builder Draft it", rig.Draft)

	g.Signal(syscall.SIGSTOP)
	b.awaitText("#connection", "Not responding")
	b.inspect("chat-not-responding")
	g.Signal(syscall.SIGCONT)
	b.awaitLive()

	b.press("Unsent")
	g.Kill()
	b.awaitText("#connection", "Reconnecting")
	g = rig.NewSite(t, yaml).Serve("--listen", strings.TrimPrefix(g.URL, "http://"))
	g.Say("ann", "@reviewer Review it")
	b.awaitText(".post .prose", "@reviewer Review it", rig.Review)
	b.awaitLive()
	b.await("#text", "value", "Unsent")
}
