package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Project is the number of the one board that each owner has.
const Project = 3

// columns are spelled as in GitHub's own template.
var columns = []string{"Backlog", "Ready", "In progress", "In review", "Done"}

type object = map[string]any

// Board is how an owner's board differs from the usual one.
type Board struct {
	// Without names a column or a field that it lacks.
	Without string
	// ReadOnly lets no account change it.
	ReadOnly bool
}

// SetBoard changes an owner's board.
func (s *Server) SetBoard(owner string, board Board) {
	s.change(func() { s.account(owner).board = board })
}

func (b Board) columns() []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return column == b.Without })
}

// boardRefusal returns GraphQL's error if the token may not read an owner's board.
func (s *Server) boardRefusal(c *call, owner string) object {
	switch scopes := c.user.Scopes; {
	case scopes != nil && !slices.Contains(scopes, "project") && !slices.Contains(scopes, "read:project"):
		return object{"type": "INSUFFICIENT_SCOPES", "message": "Your token has not been granted the required scopes to execute this query."}
	case !c.reaches(owner), !s.account(owner).organization && (c.user.App || c.user.ResourceOwner != ""):
		return object{"type": "NOT_FOUND", "message": "Could not resolve to a ProjectV2."}
	default:
		return nil
	}
}

// describeBoard answers for the owner even if the board is refused, unless a scope is missing.
func (s *Server) describeBoard(c *call, login string, project int) reply {
	account := s.account(login)
	owner := object{"__typename": "User", "projectV2": nil}
	if account.organization {
		owner["__typename"] = "Organization"
	}
	refused := s.boardRefusal(c, login)
	switch {
	case refused["type"] == "INSUFFICIENT_SCOPES":
		return ok(object{"errors": []object{refused}})
	case refused != nil || project != Project:
		return ok(object{"data": object{"repositoryOwner": owner}, "errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to a ProjectV2."}}})
	}
	fields := slices.DeleteFunc([]object{
		{"name": "Title", "dataType": "TITLE"},
		{"name": "Status", "dataType": "SINGLE_SELECT", "options": account.board.options()},
		{"name": "Build order", "dataType": "NUMBER"},
	}, func(field object) bool { return field["name"] == account.board.Without })
	owner["projectV2"] = object{"viewerCanUpdate": !account.board.ReadOnly, "fields": object{"nodes": fields}}
	return ok(object{"data": object{"repositoryOwner": owner}})
}

func (b Board) options() (options []object) {
	for _, column := range b.columns() {
		options = append(options, object{"id": "option " + column, "name": column})
	}
	return options
}

// card is an issue's position on its owner's board. It has no column if the issue is not there.
type card struct {
	column string
	order  float64
	moved  time.Time
}

// PlaceCard puts an issue in a column, as a person would. An order of zero is none.
func (s *Server) PlaceCard(repo string, number int, column string, order float64) {
	s.change(func() { s.mustRepo(repo).issues[number-1].card = card{column, order, s.now()} })
}

// Column returns where an issue's card is.
func (s *Server) Column(repo string, number int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mustRepo(repo).issues[number-1].card.column
}

// items returns the cards that a filter picks.
func (s *Server) items(filter string) (items []object) {
	terms := map[string]string{}
	for term := range strings.FieldsSeq(filter) {
		name, value, _ := strings.Cut(term, ":")
		terms[name] = value
	}
	for _, i := range s.mustRepo(terms["repo"]).present() {
		if !strings.EqualFold(i.card.column, terms["status"]) || terms["is"] == "open" && i.Closed {
			continue
		}
		item := object{"updatedAt": i.card.moved, "order": nil, "content": object{"number": i.Number, "updatedAt": i.updated}}
		if i.card.order != 0 {
			item["order"] = object{"number": i.card.order}
		}
		items = append(items, item)
	}
	return items
}

// listItems returns the GraphQL shape, not the real REST one: clients use only its ETag.
func (s *Server) listItems(c *call) reply {
	owner := c.PathValue("owner")
	if c.PathValue("project") != strconv.Itoa(Project) || s.account(owner).organization != strings.HasPrefix(c.URL.Path, "/orgs/") {
		return notFound
	}
	if s.boardRefusal(c, owner) != nil {
		return refusal(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return page(c, s.URL+c.URL.Path, s.items(c.URL.Query().Get("q")))
}

// graphQL answers by the operation's name. A separate test checks the queries against the schema.
func (s *Server) graphQL(c *call) reply {
	var in struct {
		Query     string
		Variables struct {
			Owner, Name, Filter, After, Item, Option string
			Number, Project                          int
		}
	}
	if json.Unmarshal(c.body, &in) != nil {
		return badJSON
	}
	v := in.Variables
	itemOwner, _, _ := strings.Cut(v.Item, "/")
	owner := cmp.Or(v.Owner, itemOwner)
	switch board, refused := s.account(owner).board, s.boardRefusal(c, owner); {
	case strings.HasPrefix(in.Query, "query Board("):
		return s.describeBoard(c, owner, v.Project)
	case refused != nil:
		return ok(object{"data": nil, "errors": []object{refused}})
	case strings.HasPrefix(in.Query, "mutation ") && board.ReadOnly:
		return ok(object{"data": nil, "errors": []object{{"type": "FORBIDDEN", "message": "You do not have the correct permissions."}}})
	case strings.HasPrefix(in.Query, "query Ready(") && v.Project == Project:
		items := s.items(v.Filter)
		start, _ := strconv.Atoi(v.After)
		end := min(start+100, len(items))
		found := object{"nodes": items[start:end], "pageInfo": object{"hasNextPage": end < len(items), "endCursor": strconv.Itoa(end)}}
		return ok(object{"data": object{"repositoryOwner": object{"projectV2": object{"items": found}}}})
	case strings.HasPrefix(in.Query, "query Card("):
		cards := cardsJSON(s.mustRepo(v.Owner + "/" + v.Name).issues[v.Number-1], board)
		return ok(object{"data": object{"repository": object{"issueOrPullRequest": object{"projectItems": object{"nodes": cards}}}}})
	case strings.HasPrefix(in.Query, "mutation Move(") && slices.Contains(board.columns(), strings.TrimPrefix(v.Option, "option ")):
		repo, digits, _ := strings.Cut(v.Item, "#")
		number, _ := strconv.Atoi(digits)
		moved := &s.mustRepo(repo).issues[number-1].card
		moved.column, moved.moved = strings.TrimPrefix(v.Option, "option "), s.now()
		return ok(object{"data": object{"updateProjectV2ItemFieldValue": object{"projectV2Item": object{"id": v.Item}}}})
	default:
		return ok(object{"data": nil, "errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to a node."}}})
	}
}

func cardsJSON(i *issue, board Board) []object {
	if i.card.column == "" {
		return []object{}
	}
	owner, _, _ := strings.Cut(i.repo.Name, "/")
	return []object{{
		"id": fmt.Sprintf("%s#%d", i.repo.Name, i.Number), "status": object{"name": i.card.column},
		"project": object{"id": "board", "number": Project, "owner": object{"login": owner}, "field": object{"id": "status", "options": board.options()}},
	}}
}
