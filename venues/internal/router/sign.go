package router

import (
	"context"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

// Working reports whether people should see a sign that the engagement is being worked on.
// A message that named nobody gets one only once its lead has chosen to act.
func Working(s *engagement.State) bool {
	return s.Phase() == engagement.Running && (s.Acted || address.Rule(s.Rule).Explicit())
}

func (r *Router) showWork(l *live, s *engagement.State) {
	if s.Origin.Platform == string(config.Sandbox) || s.External || Working(s) == (l.hideSign != nil) {
		return
	}
	if l.hideSign != nil {
		l.hideSign()
		l.hideSign = nil
		return
	}
	bot := config.EndpointName(s.Origin.Bot)
	if bot == "" {
		endpoint, _ := r.roster.Load().Endpoint(config.EndpointName(s.Endpoints[s.Lead]))
		bot = endpoint.Bot()
	}
	chat, _ := r.Chats[bot].(adapters.Typer)
	thread := l.place
	if s.Origin.NewThread {
		thread = adapters.Location{Scene: thread.Scene} // The thread begins only with the first post.
	}
	if chat != nil {
		var ctx context.Context
		ctx, l.hideSign = context.WithCancel(r.ctx)
		r.chores.start(func() { chat.ShowTyping(ctx, thread, s.Origin.Request) })
	}
}
