package intake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	maxFiles = history.MaxFiles
	// downloadTimeout is for all of an input's files. Later inputs in its thread wait meanwhile.
	downloadTimeout = 30 * time.Second
)

// gather reads the chat around an input that a member is about to get, and stores the input's files.
func gather(ctx context.Context, a *arrival) error {
	if err := a.readChat(ctx); err != nil {
		return err
	}
	return downloadFiles(ctx, a)
}

// downloadFiles stores the files of an input, since their links expire.
// If one cannot be downloaded or read, the lead gets only its name, and the sender is told why.
func downloadFiles(ctx context.Context, a *arrival) error {
	if len(a.files) == 0 {
		return nil
	}
	downloading, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	if len(a.files) > maxFiles {
		a.say(fmt.Sprintf("That message has %s files, and the limit is %d. I left out all but the first %[2]d: send the rest in another message.", wording.Number(int64(len(a.files))), maxFiles))
	}
	for i, f := range a.files[:min(len(a.files), maxFiles)] {
		if a.content.Attachments[i].Blob != "" {
			continue
		}
		name := turn.FileName(a.mask(f.Name))
		a.content.Attachments[i].Name = name
		skip := func(why string) { a.cannotRead(name, why) }
		if why := turn.WhyTooLarge(a.location.Platform, f.Size); why != "" {
			skip(why)
		} else if data, err := f.Fetch(downloading, agents.MaxAttachmentBytes); err != nil {
			a.engine.Logger.Warn("a person's file could not be downloaded", "venue", a.venue.ID, "message", a.id, "error", err)
			skip(turn.NotDownloaded)
		} else if upload, err := turn.StoreUpload(ctx, a.store, a.roster.Mask, agents.Attachment{Name: name, MediaType: f.MediaType, Data: data}); err != nil {
			return err
		} else if a.content.Attachments[i], a.hadSecret = upload.Attachment, a.hadSecret || upload.HadSecret; upload.Unreadable != "" {
			skip(upload.Unreadable)
		}
	}
	return ctx.Err()
}

func (a *arrival) cannotRead(name, why string) {
	a.say(fmt.Sprintf("I cannot read %s: %s.", wording.Plain(name), why))
}

// tellOfUnreadable tells of the earlier files in some parts of the chat. A person is told of each once, unless they reply to it.
func (a *arrival) tellOfUnreadable(parts ...event.Part) {
	if a.chat == nil {
		return
	}
	told := a.participant.ToldOfFiles
	for _, f := range a.chat.Unreadable {
		if slices.Contains(parts, f.Part) && (f.Message > told || f.Part == event.RepliedTo) {
			a.cannotRead(f.Name, f.Why)
			a.participant.ToldOfFiles = max(a.participant.ToldOfFiles, f.Message)
		}
	}
	a.chat.Unreadable = slices.DeleteFunc(a.chat.Unreadable, func(f history.Unreadable) bool { return slices.Contains(parts, f.Part) })
}

// keepSandboxFiles stores the files of a message that went to nobody, since the sandbox has no other copy
// for a later request to fetch. Nobody is told what cannot be read.
func keepSandboxFiles(ctx context.Context, a *arrival) error {
	if a.location.Platform != string(config.Sandbox) || a.chat != nil || a.content.OutsideHistory {
		return nil
	}
	defer func(told []string) { a.notices = told }(a.notices)
	return downloadFiles(ctx, a)
}
