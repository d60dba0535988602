package delivery

import (
	"context"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// withButtons puts the buttons below the last of a post's texts.
func withButtons(parts []part, buttons []adapters.Button) []part {
	if len(parts) > 0 {
		parts[len(parts)-1].Buttons = buttons
	}
	return parts
}

// withDecision adds the post's Decision to the last of its texts, which has room for one line more.
func (a *attempt) withDecision(chat adapters.Chat, parts []part) []part {
	if a.Decision != "" && len(parts) > 0 {
		parts[len(parts)-1].Text += "\n" + strings.Join(chat.Render("*"+a.Decision+"*"), " ")
	}
	return parts
}

// messageWithButtons returns the one message that an edit with OnlyButtons changes, and whether it is the post's first.
func (a *attempt) messageWithButtons(ctx context.Context) (m *store.Message, first bool, err error) {
	existing, err := a.Store.PostMessages(ctx, a.Item.Key)
	if i := slices.IndexFunc(existing, func(m store.Message) bool { return len(m.Buttons) > 0 }); i >= 0 {
		return &existing[i], i == 0, nil
	}
	return nil, false, err
}
