package discord_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/discord"
)

func TestOptionsAsPeopleTypeThem(t *testing.T) {
	r := newFixture(t)
	for _, opts := range []discord.Options{
		{Token: "Bot " + r.bot.Token, APIURL: r.APIURL()},
		{Token: " " + r.bot.Token + "\r\n", APIURL: strings.TrimSuffix(r.APIURL(), "/")},
	} {
		chat, err := discord.New(opts)
		r.must(err)
		me, err := chat.Identify(r.ctx)
		r.must(err)
		equal(r, "id", me.ID, r.bot.ID)
	}
	for want, opts := range map[string]discord.Options{
		"empty":  {APIURL: r.APIURL()},
		"space":  {Token: r.bot.Token + " # planner", APIURL: r.APIURL()},
		"apiUrl": {Token: r.bot.Token, APIURL: strings.TrimPrefix(r.APIURL(), "http://")},
	} {
		_, err := discord.New(opts)
		r.wantTransient(err, want)
	}
}

func TestAChannelNameIsRejectedAsAnID(t *testing.T) {
	r := newFixture(t)
	r.room.Scene = "general"
	r.wantPermanent(r.try(r.part("hello", adapters.Persona{})), "Copy ID")
}

type connectedOnly struct{ *sync.WaitGroup }

func (c connectedOnly) Connected()                                            { c.Done() }
func (connectedOnly) Deliver(context.Context, adapters.Message, func()) error { return nil }

// BenchmarkIdleBots reports the heap and stacks that a connected bot holds in a server of 500
// channels. The fake's end of each connection is in the same process, and so is counted too.
func BenchmarkIdleBots(b *testing.B) {
	const bots = 10
	inUse := func() float64 {
		runtime.GC()
		runtime.GC()
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	s := fakediscord.New(b)
	for i := range 500 {
		s.AddChannel(fmt.Sprint("room-", i))
	}
	var held float64
	for b.Loop() {
		before := inUse()
		ctx, cancel := context.WithCancel(b.Context())
		var connected, listening sync.WaitGroup
		connected.Add(bots)
		for range bots {
			chat := newChat(b, s, s.AddBot("bot"))
			listening.Go(func() { _ = chat.Listen(ctx, connectedOnly{&connected}) })
		}
		connected.Wait()
		held = max(held, inUse()-before)
		cancel()
		listening.Wait()
	}
	b.ReportMetric(held/bots/1024, "KiB/bot")
}

func (connectedOnly) Update(context.Context, adapters.UpdateKind, adapters.Message, func()) error {
	return nil
}
