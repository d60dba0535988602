package slack

import (
	"context"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) Link(ctx context.Context, in adapters.Location, id adapters.MessageID) string {
	me, err := c.self(ctx)
	if err != nil || me.workspaceURL == "" {
		return ""
	}
	link := strings.TrimSuffix(me.workspaceURL, "/") + "/archives/" + string(in.Scene) + "/p" + strings.Replace(string(id), ".", "", 1)
	if in.Thread != "" && string(in.Thread) != string(id) {
		link += "?thread_ts=" + string(in.Thread) + "&cid=" + string(in.Scene)
	}
	return link
}
