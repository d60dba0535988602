package fakegithub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// GitHub's limits. Lengths are in characters.
const (
	maxTitle    = 256
	maxBody     = 65536
	maxLabel    = 50
	maxComments = 2500
)

func fits(text string, limit int) bool {
	return strings.TrimSpace(text) != "" && utf8.RuneCountInString(text) <= limit
}

func validLabels(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !fits(name, maxLabel) })
}

func (s *Server) getIssue(c *call) reply { return ok(s.issueJSON(c.issue)) }

func (s *Server) listIssues(c *call) reply {
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	since, err := c.since()
	if err != nil || !slices.Contains([]string{"open", "closed", "all"}, state) {
		return invalid("Issue", "query")
	}
	var issues []issueJSON
	present, label := c.repo.present(), c.URL.Query().Get("labels")
	if c.URL.Query().Get("sort") == "updated" {
		slices.SortFunc(present, func(a, b *issue) int { return cmp.Compare(a.touched, b.touched) })
	}
	for _, i := range slices.Backward(present) {
		if (state == "all" || state == i.state()) && !i.updated.Before(since) && (label == "" || i.labelIndex(label) >= 0) {
			issues = append(issues, s.issueJSON(i))
		}
	}
	return page(c, s.idURL(c.repo)+"/issues", issues)
}

func (s *Server) createIssue(c *call) reply {
	var in struct {
		Title, Body string
		Labels      []string
	}
	switch err := json.Unmarshal(c.body, &in); {
	case err != nil:
		return badJSON
	case c.repo.IssuesDisabled:
		return issuesDisabled
	case !fits(in.Title, maxTitle):
		return invalid("Issue", "title")
	case utf8.RuneCountInString(in.Body) > maxBody:
		return invalid("Issue", "body")
	case !validLabels(in.Labels):
		return invalid("Label", "name")
	case !c.canWrite():
		in.Labels = nil
	}
	i := s.open(c.repo, Issue{Author: c.user.Login, Title: in.Title, Body: in.Body, Labels: in.Labels})
	return reply{status: http.StatusCreated, body: s.issueJSON(i)}
}

func (s *Server) updateIssue(c *call) reply {
	var in struct {
		Title, Body string
		State       string
		StateReason string `json:"state_reason"`
		Labels      []string
	}
	i := c.issue
	switch err := json.Unmarshal(c.body, &in); {
	case err != nil:
		return badJSON
	case !c.canWrite() && i.Author != c.user.Login:
		return noPushAccess
	case !slices.Contains([]string{"", "open", "closed"}, in.State):
		return invalid("Issue", "state")
	case !slices.Contains([]string{"", "completed", "not_planned", "duplicate", "reopened"}, in.StateReason):
		return invalid("Issue", "state_reason")
	case !validLabels(in.Labels):
		return invalid("Label", "name")
	}
	if in.Labels != nil && c.canWrite() {
		i.Labels = nil
		i.addLabels(in.Labels...)
	}
	i.Title, i.Body = cmp.Or(in.Title, i.Title), cmp.Or(in.Body, i.Body)
	if in.State == "closed" && !i.Closed {
		i.Closed, i.StateReason = true, cmp.Or(in.StateReason, "completed")
	} else if in.State == "open" && i.Closed {
		i.Closed, i.StateReason = false, "reopened"
	}
	s.touch(i)
	return ok(s.issueJSON(i))
}

func (s *Server) listComments(c *call) reply {
	since, err := c.since()
	if err != nil {
		return invalid("IssueComment", "since")
	}
	var comments []commentJSON
	for _, comment := range c.issue.Comments {
		if !comment.created.Before(since) {
			comments = append(comments, s.commentJSON(comment))
		}
	}
	return page(c, s.idURL(c.repo)+"/issues/"+c.PathValue("number")+"/comments", comments)
}

func (s *Server) createComment(c *call) reply {
	var in struct{ Body string }
	switch err := json.Unmarshal(c.body, &in); {
	case err != nil:
		return badJSON
	case c.issue.Locked && !c.canWrite():
		return refusal(http.StatusForbidden, "Unable to create comment because issue is locked.")
	case len(c.issue.Comments) >= maxComments:
		return refusal(http.StatusForbidden, "Commenting is disabled on issues with more than 2500 comments")
	case !fits(in.Body, maxBody):
		return invalid("IssueComment", "body")
	}
	comment := s.comment(c.issue, Comment{Author: c.user.Login, Body: in.Body})
	return reply{status: http.StatusCreated, body: s.commentJSON(comment)}
}

func (s *Server) addLabels(c *call) reply {
	var in struct{ Labels []string }
	switch {
	case json.Unmarshal(c.body, &in) != nil:
		return badJSON
	case !c.canWrite():
		return noPushAccess
	case len(in.Labels) == 0 || !validLabels(in.Labels):
		return invalid("Label", "name")
	}
	c.issue.addLabels(in.Labels...)
	s.touch(c.issue)
	return ok(labelsJSON(c.issue.Labels))
}

func (s *Server) removeLabel(c *call) reply {
	index := c.issue.labelIndex(c.PathValue("name"))
	switch {
	case !c.canWrite():
		return noPushAccess
	case index < 0:
		return refusal(http.StatusNotFound, "Label does not exist")
	}
	c.issue.Labels = slices.Delete(c.issue.Labels, index, index+1)
	s.touch(c.issue)
	return ok(labelsJSON(c.issue.Labels))
}

func (s *Server) deleteComment(c *call) reply {
	for _, i := range c.repo.present() {
		at := slices.IndexFunc(i.Comments, func(comment Comment) bool { return strconv.FormatInt(comment.id, 10) == c.PathValue("comment") })
		switch {
		case at < 0:
		case !c.canWrite() && i.Comments[at].Author != c.user.Login:
			return noPushAccess
		default:
			i.Comments = slices.Delete(slices.Clone(i.Comments), at, at+1)
			s.touch(i)
			return reply{status: http.StatusNoContent}
		}
	}
	return notFound
}
