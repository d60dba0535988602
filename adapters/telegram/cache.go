package telegram

import (
	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

type messageKey struct {
	scene adapters.SceneID
	id    adapters.MessageID
}

func (c *chat) CachedMessage(in adapters.SceneID, id adapters.MessageID) (adapters.Message, bool) {
	return c.messages.Get(messageKey{in, id})
}

// cache keeps what a later request may need of a message: its files, and the copy of the message that it replies to.
func (s *session) cache(m adapters.Message, parent *gotgbot.Message) {
	if key := (messageKey{m.Location.Scene, m.ID}); len(m.Files)+len(m.Forwards) > 0 || s.messages.Contains(key) {
		s.messages.Add(key, m)
	}
	if m.ReplyTo == "" {
		return
	}
	if replied, ok := s.messageOf([]*gotgbot.Message{parent}); ok {
		s.messages.ContainsOrAdd(messageKey{m.Location.Scene, replied.ID}, replied) // The copy of an album has only one item.
	}
}
