package fakeslack

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
)

// maxPage is below what clients ask for, since Slack may give short pages.
const maxPage = 90

var validTS = regexp.MustCompile(`^(\d{10}\.\d{6})?$`)

type paging struct {
	Next string `json:"next_cursor"`
}

func (s *Server) history(r request) reply {
	c, refusal := s.conversation(r.app, r.Get("channel"), "history")
	if c == nil {
		return refusal
	}
	top := r.within(c, func(m *message) bool { return !m.isReply() || m.Subtype == "thread_broadcast" })
	slices.Reverse(top)
	return r.page(top)
}

func (s *Server) replies(r request) reply {
	c, refusal := s.conversation(r.app, r.Get("channel"), "history")
	if c == nil {
		return refusal
	}
	root := c.message(r.Get("ts"))
	if root == nil {
		return reply{Error: "thread_not_found"}
	}
	page := r.page(r.within(c, func(m *message) bool { return m.isReply() && m.ThreadTS == root.TS }))
	if page.Error == "" { // The root comes whatever the bounds.
		page.Messages = slices.Insert(page.Messages, 0, r.show(root))
	}
	return page
}

// within returns the wanted messages between the request's bounds, oldest first.
func (r request) within(c *channel, wanted func(*message) bool) (found []*message) {
	oldest, latest := r.Get("oldest"), r.Get("latest")
	for _, m := range c.messages {
		inside := m.TS > oldest && (latest == "" || m.TS < latest)
		onEdge := m.TS == oldest || m.TS == latest
		if wanted(m) && (inside || onEdge && r.flag("inclusive")) {
			found = append(found, m)
		}
	}
	return found
}

func (r request) page(all []*message) reply {
	for _, bound := range []string{"oldest", "latest"} {
		if !validTS.MatchString(r.Get(bound)) {
			return reply{Error: "invalid_ts_" + bound}
		}
	}
	if cursor := r.Get("cursor"); cursor != "" {
		i := slices.IndexFunc(all, func(m *message) bool { return m.cursor() == cursor })
		if i < 0 {
			return reply{Error: "invalid_cursor"}
		}
		all = all[i:]
	}
	size := maxPage
	if limit, _ := strconv.Atoi(r.Get("limit")); limit > 0 {
		size = min(size, limit)
	}
	page := reply{Messages: []wireMessage{}}
	if len(all) > size {
		page.HasMore, page.Paging.Next, all = true, all[size].cursor(), all[:size]
	}
	for _, m := range all {
		page.Messages = append(page.Messages, r.show(m))
	}
	return page
}

func (m *message) cursor() string {
	return base64.StdEncoding.EncodeToString([]byte("next_ts:" + m.TS))
}

func (r request) show(m *message) wireMessage {
	shown := m.wireMessage
	if m.Metadata != nil && !r.flag("include_all_metadata") {
		shown.Metadata = &metadata{Type: m.Metadata.Type}
	}
	return shown
}
