package fakeslack

import (
	"crypto/rand"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// RenewAppToken replaces the bot's app-level token with one that names its app, as Slack's do.
func (s *Server) RenewAppToken(bot chattest.Bot) chattest.Bot {
	defer s.write()()
	a := s.app(bot)
	a.AppToken = "xapp-1-" + a.id + "-1712345678000-" + rand.Text()
	return a.Bot
}
