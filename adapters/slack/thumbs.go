package slack

import (
	"encoding/json"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

var (
	reactionKinds = map[string]adapters.UpdateKind{"reaction_added": adapters.Reacted, "reaction_removed": adapters.Unreacted}
	thumbs        = map[string]string{"+1": adapters.ThumbsUp, "thumbsup": adapters.ThumbsUp, "-1": adapters.ThumbsDown, "thumbsdown": adapters.ThumbsDown}
)

// thumbOf reads an event's payload. kind is empty unless it is a thumb on a message.
func thumbOf(payload []byte) (kind adapters.UpdateKind, m adapters.Message) {
	var p struct {
		Event struct {
			Type, User, Reaction string
			Item                 struct{ Channel, TS string }
		}
	}
	err := json.Unmarshal(payload, &p)
	name, _, _ := strings.Cut(p.Event.Reaction, "::") // A skin tone follows.
	if err != nil || thumbs[name] == "" || p.Event.Item.TS == "" || p.Event.User == "" {
		return "", m
	}
	return reactionKinds[p.Event.Type], adapters.Message{
		ID: adapters.MessageID(p.Event.Item.TS), Location: adapters.Location{Scene: adapters.SceneID(p.Event.Item.Channel)},
		Private: strings.HasPrefix(p.Event.Item.Channel, "D"), Author: adapters.Person{ID: adapters.UserID(p.Event.User)}, Text: thumbs[name],
	}
}
