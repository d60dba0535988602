package router

import (
	"context"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	// maxFiles is as many as Discord and Slack let a person attach to one message.
	maxFiles = 10
	// fetchTimeout is for all of a message's files. Its bot delivers nothing else meanwhile.
	fetchTimeout = 30 * time.Second
)

// fetchFiles stores the files of a message that a member is about to get: their links expire.
// Of one that cannot be had, the lead gets the name and the person hears why.
func (a *admission) fetchFiles(ctx context.Context) error {
	fetching, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	for i, f := range a.in.Files {
		name := turn.FileName(f.Name)
		a.record.Attachments[i].Name = name
		skip := func(why string) {
			a.say(fmt.Sprintf("Only the name of %s is passed on: %s.", wording.Plain(name), why))
		}
		switch {
		case i >= maxFiles:
			skip(fmt.Sprintf("the limit is %d files a message", maxFiles))
			continue
		case f.Size > agents.MaxAttachmentBytes:
			skip("it is over the limit of 25 MiB")
			continue
		}
		data, err := f.Fetch(fetching, agents.MaxAttachmentBytes)
		if err != nil {
			a.Logger.Warn("a person's file could not be fetched", "venue", a.venue.ID, "message", a.in.ID, "error", err)
			skip("I could not download it")
			continue
		}
		if a.record.Attachments[i], err = turn.StoreFile(ctx, a.Store, agents.Attachment{Name: name, MediaType: f.MediaType, Data: data}); err != nil {
			return err
		}
	}
	return ctx.Err()
}
