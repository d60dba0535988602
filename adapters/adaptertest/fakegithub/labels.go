package fakegithub

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Labels returns the names of a repository's labels.
func (s *Server) Labels(repo string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mustRepo(repo).labels)
}

// addLabel reports whether the label is new.
func (r *repository) addLabel(name string) bool {
	known := slices.ContainsFunc(r.labels, func(label string) bool { return strings.EqualFold(label, name) })
	if !known {
		r.labels = append(r.labels, name)
	}
	return !known
}

func (s *Server) listLabels(c *call) reply {
	return page(c, s.idURL(c.repo)+"/labels", labelsJSON(c.repo.labels))
}

var color = regexp.MustCompile(`^[0-9a-fA-F]{6}$`)

func (s *Server) createLabel(c *call) reply {
	var in struct{ Name, Color, Description string }
	switch {
	case json.Unmarshal(c.body, &in) != nil:
		return badJSON
	case !c.canWrite():
		return notFound
	case !fits(in.Name, maxLabel) || !color.MatchString(in.Color) || len(in.Description) > 100:
		return invalid("Label", "name")
	case !c.repo.addLabel(in.Name):
		return unprocessable("Label", "name", "already_exists")
	}
	return reply{status: http.StatusCreated, body: labelJSON{in.Name}}
}
