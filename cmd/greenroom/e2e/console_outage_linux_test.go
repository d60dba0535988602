package e2e

import (
	"syscall"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/ports"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestConsoleFollowsAHangAndANewDatabase(t *testing.T) {
	t.Parallel()
	yaml := rig.SandboxYAML(fakemodel.New(t, rig.Standard))
	port, release, err := ports.Reserve()
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	g := rig.NewSite(t, yaml).Serve("--listen", ports.Address(port))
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
	g = rig.NewSite(t, yaml).Serve("--listen", ports.Address(port))
	g.Say("ann", "@reviewer Review it")
	b.awaitText(".post .prose", "@reviewer Review it", rig.Review)
	b.awaitLive()
	b.await("#text", "value", "Unsent")
}
