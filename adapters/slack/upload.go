package slack

// A file is a message of its own, which has no metadata and shows up some time after the call
// that shares it. So history cannot say whether a part's files were posted. Instead:
//
//  1. stage uploads the bytes. They are not visible yet, so this may be repeated.
//  2. The text is posted, with the part's key and the ids of the staged files in its metadata.
//  3. attach shares those ids, which Slack allows only once.
//
// After a crash, Find reads the ids from the metadata, and resumes at the third step.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
)

// stagedFiles is a part's uploads: staged, or refused.
type stagedFiles struct {
	ids     []string
	refused []adapters.Upload
}

// postedPart is a part whose text is on Slack.
type postedPart struct {
	by   *account
	part adapters.Part
	at   adapters.Receipt
}

func (c *chat) stage(ctx context.Context, uploads []adapters.Upload) (stagedFiles, error) {
	var b stagedFiles
	for _, u := range uploads {
		id, err := c.stageOne(ctx, u)
		switch {
		case refusalCode(err) != "":
			c.log.Warn("a file was not attached", "file", u.Name, "error", err)
			b.refused = append(b.refused, u)
		case err != nil:
			return stagedFiles{}, err
		default:
			b.ids = append(b.ids, id)
		}
	}
	return b, nil
}

func (c *chat) stageOne(ctx context.Context, u adapters.Upload) (id string, err error) {
	if len(u.Data) == 0 {
		return "", newRefusal("an upload", "empty file", "")
	}
	name := cmp.Or(u.Name, "file")
	target, err := c.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: name, FileSize: len(u.Data)})
	if err != nil {
		return "", c.translateError("files.getUploadURLExternal", err)
	}
	err = c.fileAPI.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: target.UploadURL, Filename: name, Reader: bytes.NewReader(u.Data)})
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok && !status.Retryable() && status.Code != http.StatusRequestTimeout {
		return "", newRefusal("an upload", http.StatusText(status.Code)+" at the upload address", "")
	}
	return target.FileID, c.translateError("upload", err)
}

// attach shares staged files after their text or, if Slack refuses, names them in it.
func (c *chat) attach(ctx context.Context, p postedPart, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	err := c.share(ctx, p, ids)
	if refusalCode(err) != "" {
		return c.reportUnattached(ctx, p, err)
	}
	return err
}

// resumeAttach is attach for files that may have been shared already.
func (c *chat) resumeAttach(ctx context.Context, p postedPart, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	info, _, _, err := c.api.GetFileInfoContext(ctx, ids[0], 1, 1)
	if err == nil && len(info.Shares.Public)+len(info.Shares.Private) > 0 {
		return nil
	}
	err = c.translateError("files.info", err)
	if err != nil && refusalCode(err) == "" {
		return err
	}
	neverShared := refusalCode(err) == "file_not_found"

	err = c.share(ctx, p, ids)
	switch code := refusalCode(err); {
	case code == "":
		return err
	case fixes[code] != "":
		return c.reportUnattached(ctx, p, err)
	case neverShared: // Slack has discarded them.
		return c.restage(ctx, p)
	}
	return nil // They were shared, and are about to show.
}

func (c *chat) restage(ctx context.Context, p postedPart) error {
	files, err := c.stage(ctx, p.part.Uploads)
	if err != nil {
		return err
	}
	if err := c.updatePost(ctx, p, files); err != nil {
		return err
	}
	return c.attach(ctx, p, files.ids)
}

func (c *chat) reportUnattached(ctx context.Context, p postedPart, cause error) error {
	c.log.Warn("files were not attached", "channel", p.at.Location.Scene, "error", cause)
	return c.updatePost(ctx, p, stagedFiles{refused: p.part.Uploads})
}

// updatePost rewrites a post's note on files and its metadata. A refusal is only logged: as an error,
// it would cause the text to be posted again.
func (c *chat) updatePost(ctx context.Context, p postedPart, files stagedFiles) error {
	_, _, _, err := c.api.UpdateMessageContext(ctx, string(p.at.Location.Scene), string(p.at.ID), postContent(p.by, p.part, files))
	if err = c.translateError("chat.update", err); refusalCode(err) != "" {
		c.log.Warn("could not update a post's list of files", "channel", p.at.Location.Scene, "error", err)
		return nil
	}
	return err
}

func (c *chat) share(ctx context.Context, p postedPart, ids []string) error {
	files := make([]struct {
		ID string `json:"id"`
	}, len(ids))
	for i, id := range ids {
		files[i].ID = id
	}
	list, err := json.Marshal(files)
	if err != nil {
		return err
	}
	form := url.Values{"files": {string(list)}, "channel_id": {string(p.at.Location.Scene)}, "thread_ts": {string(p.at.Location.Thread)}}
	if as := p.part.Persona; as.Name != "" && p.by.hasScope(customizeScope) {
		form.Set("username", as.Name)
		form.Set("icon_url", as.AvatarURL)
	}
	return c.call(ctx, "files.completeUploadExternal", form, &baseResponse{})
}
