package slack

import (
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"
)

const metadataType = "greenroom_part"

// partMetadata identifies a part's post for Find. It is empty on any other message.
type partMetadata struct {
	key string
	// fileIDs are the uploads that are to follow the post.
	fileIDs []string
}

func (m partMetadata) option() slack.MsgOption {
	payload := map[string]any{"key": m.key}
	if len(m.fileIDs) > 0 {
		payload["files"] = strings.Join(m.fileIDs, " ")
	}
	return slack.MsgOptionMetadata(slack.SlackMetadata{EventType: metadataType, EventPayload: payload})
}

// UnmarshalJSON never fails, since other apps' metadata may have any shape.
func (m *partMetadata) UnmarshalJSON(data []byte) error {
	var metadata struct {
		Type    string                      `json:"event_type"`
		Payload struct{ Key, Files string } `json:"event_payload"`
	}
	if json.Unmarshal(data, &metadata) == nil && metadata.Type == metadataType {
		*m = partMetadata{key: metadata.Payload.Key, fileIDs: strings.Fields(metadata.Payload.Files)}
	}
	return nil
}
