package a2a

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

const (
	maxTextBytes    = 64 << 10
	maxContextBytes = 128
	maxFiles        = 10
	// Bounds are stored with every mail, and matched at every step.
	maxBoundsEntries, maxEntryBytes = 256, 256
	// maxDepth is past any limit of depth, and far from overflow.
	maxDepth = 1 << 30
)

// Take stores a message, and returns its task.
func (h *Host) Take(ctx context.Context, caller agents.Caller, message agents.RemoteMessage) (agents.Task, error) {
	request := requestOf(caller, message)
	if err := check(message, request); err != nil {
		return agents.Task{}, fmt.Errorf("%w: %w", agents.ErrBadMessage, err)
	}
	if message.Task != "" {
		found, err := h.find(ctx, caller, message.Task)
		if err != nil {
			return agents.Task{}, h.logged(ctx, err)
		}
		if message.Context != "" && message.Context != string(found.Origin.Thread) {
			return agents.Task{}, fmt.Errorf("%w: its task has another context", agents.ErrBadMessage)
		}
		request.Into, request.Location.Thread = found.ID, found.Origin.Thread
	}

	switch id, err := h.Intake.Request(ctx, request); {
	case errors.Is(err, intake.ErrEnded):
		return agents.Task{}, agents.ErrTaskEnded
	case errors.Is(err, intake.ErrOverLimit):
		return agents.Task{}, fmt.Errorf("%w: %w", agents.ErrBadMessage, err)
	case err != nil:
		return agents.Task{}, h.logged(ctx, err)
	case id == "":
		return agents.Task{}, fmt.Errorf("%w: it caused an internal error in the gateway", agents.ErrBadMessage)
	default:
		return h.Task(ctx, caller, string(id))
	}
}

// requestOf gives each caller a scene, so that its ids are its own, and each context a thread there.
func requestOf(caller agents.Caller, message agents.RemoteMessage) intake.ExternalRequest {
	venue, id := roster.ExposedVenue(caller.Agent), digest(message.ID)
	e := intake.ExternalRequest{
		Venue: venue, ID: adapters.MessageID(id), From: principalOf(caller), Text: message.Text, Rule: address.Addressed, WithHistory: true,
		Bounds: boundsOf(cmp.Or(message.Bounds, new(agents.Bounds))),
		Location: adapters.Location{
			Platform: string(config.Sandbox), Scene: sceneOf(caller), Thread: adapters.ThreadID(cmp.Or(message.Context, id)),
		},
	}
	if message.Bounds != nil {
		e.Budget = &message.Bounds.Budget
	}
	for _, a := range message.Attachments {
		if a.URL != "" { // It is passed on, and never fetched.
			e.Text += fmt.Sprintf("\n\nThe file %q is at %s", turn.FileName(a.Name), a.URL)
			continue
		}
		e.Files = append(e.Files, adapters.File{
			Name: a.Name, MediaType: a.MediaType, Size: int64(len(a.Data)),
			Fetch: func(context.Context, int64) ([]byte, error) { return a.Data, nil },
		})
	}
	return e
}

func sceneOf(caller agents.Caller) adapters.SceneID {
	return adapters.SceneID(roster.ExposedVenue(caller.Agent) + "/" + digest(caller.Name))
}

func isContextID(id string) bool {
	return len(id) <= maxContextBytes && !strings.ContainsFunc(id, unicode.IsControl)
}

// digest makes a key that every database takes, of any text.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}

func check(message agents.RemoteMessage, e intake.ExternalRequest) error {
	b := cmp.Or(message.Bounds, new(agents.Bounds))
	entries := slices.Concat(slices.Concat(b.Tools...), b.Files)
	switch {
	case message.ID == "":
		return errors.New("it has no id")
	case !isContextID(message.Context):
		return fmt.Errorf("its context's id must have no control character, and at most %d bytes", maxContextBytes)
	case strings.TrimSpace(e.Text) == "" && len(e.Files) == 0:
		return errors.New("it has no text and no file")
	case len(e.Text) > maxTextBytes:
		return errors.New("its text is over the limit of 64 KiB")
	case len(e.Files) > maxFiles:
		return fmt.Errorf("it is over the limit of %d files", maxFiles)
	case slices.ContainsFunc(e.Files, func(f adapters.File) bool { return f.Size > agents.MaxAttachmentBytes }):
		return errors.New("a file is over the limit of 25 MiB")
	case max(len(entries), len(b.Tools)) > maxBoundsEntries || slices.ContainsFunc(entries, func(s string) bool { return len(s) > maxEntryBytes }):
		return fmt.Errorf("its bounds are over the limit of %d patterns and folders, of %d bytes each", maxBoundsEntries, maxEntryBytes)
	default:
		return nil
	}
}

// boundsOf converts a caller's bounds, which can only narrow. A folder that is not below the workspace is dropped.
func boundsOf(asked *agents.Bounds) (b event.Bounds) {
	// Work for an agent may not message another on GitHub, where its budget would not apply.
	b.Unattended, b.Withheld = true, []string{engagement.ToolGitHubMessage}
	b.Tools, b.Depth = asked.Tools, min(max(asked.Depth, 0), maxDepth)
	if asked.Files != nil {
		b.Files = []string{}
	}
	for _, folder := range asked.Files {
		if clean := path.Clean(folder); folder != "" && fs.ValidPath(clean) && !strings.Contains(clean, `\`) {
			b.Files = append(b.Files, clean)
		}
	}
	return b
}
