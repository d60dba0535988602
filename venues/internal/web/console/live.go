package console

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// livePost is a status message or a preview, which follow the room's messages until they are finished.
type livePost struct {
	store.Content
	Key string
	By  avatar
}

func (c *Console) livePosts(r room) (posts []livePost) {
	for _, p := range c.Live.In(string(r.ID)) {
		if p.Location == r.location {
			posts = append(posts, livePost{p.Content, strings.ReplaceAll(p.Cause, "/", "-"), r.Avatar(p.Agent)})
		}
	}
	return posts
}

// click handles a button of a post, and returns what only the person who clicked is told.
func (c *Console) click(r *http.Request) (view, error) {
	room, err := roomOf(c.Engine.Roster(), r)
	if err != nil {
		return view{}, err
	}
	button := r.URL.Query().Get("button")
	if button == "" || len(room.Person) > maxNameBytes {
		return view{}, pageError{http.StatusBadRequest, "No such button", "a click needs a button, and a name of at most 128 bytes"}
	}
	entry, _ := room.Member(room.Entry)
	reply, err := c.Intake.Interact(r.Context(), entry.BotEndpoint, adapters.Interaction{
		ID: adapters.MessageID(strings.ToLower(rand.Text())), Location: room.location, Private: room.Conversation.SceneType == config.Private,
		Author: adapters.Person{ID: adapters.UserID(room.Person), Name: room.Person}, Button: button,
	})
	if errors.Is(err, intake.ErrDraining) {
		err = pageError{http.StatusServiceUnavailable, "Not done", err.Error()}
	}
	return view{template: "reply", Body: reply}, err
}

// maxNameBytes is the limit of the route that takes messages.
const maxNameBytes = 128
