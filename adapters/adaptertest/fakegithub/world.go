package fakegithub

import (
	"slices"
	"strings"
	"time"
)

// User is an account and its token.
type User struct {
	Login string
	Token string
	// App makes it an installation, as an Actions token is: a bot that may not call GET /user.
	App bool
	// ResourceOwner makes the token fine-grained: of any other owner's, it can only read what is public.
	ResourceOwner string
	// Scopes, unless nil, are those of a classic token. Only boards check them.
	Scopes []string
}

// Repo is a repository.
type Repo struct {
	// Name is "owner/name".
	Name           string
	Public         bool
	IssuesDisabled bool
	// Writers are the logins with push access. Readers may read it even if it is private.
	Writers, Readers []string
	// GitDir, if set, is a bare repository, which is served at URL/owner/name.git.
	GitDir string
}

// Issue is an issue or a pull request.
type Issue struct {
	Number int
	Author string
	Title  string
	// Body is served as null when empty.
	Body        string
	Labels      []string
	Closed      bool
	StateReason string
	Locked      bool
	PullRequest bool
	Comments    []Comment
	// Head and Base are the branches of a pull request.
	Head, Base string
	Merged     bool
}

// Comment is a comment on an issue.
type Comment struct {
	Author string
	Body   string

	id      int64
	created time.Time
}

type account struct {
	User
	id      int64
	created []time.Time // when it made each issue and comment
	expires time.Time   // when its token does, if ever

	organization bool
	board        Board
}

type repository struct {
	Repo
	id     int64
	issues []*issue // by number, from 1
	labels []string
	checks []object
}

type issue struct {
	Issue
	id               int64
	repo             *repository
	created, updated time.Time
	touched          int64 // orders the changes within a second
	card             card
	deleted          bool
	movedTo          *issue
	reviews          []Review
}

// AddUser adds an account. An author of seeded issues and comments needs none.
func (s *Server) AddUser(user User) {
	s.change(func() { s.account(user.Login).User = user })
}

// AddOrganization makes an owner an organization. Any other owner is a user.
func (s *Server) AddOrganization(login string) {
	s.change(func() { s.account(login).organization = true })
}

// AddRepo adds a repository, or changes the settings of the one with that name.
func (s *Server) AddRepo(repo Repo) {
	s.change(func() {
		key := strings.ToLower(repo.Name)
		if s.repos[key] == nil {
			s.repos[key] = &repository{id: s.nextID()}
		}
		s.repos[key].Repo = repo
	})
}

// AddIssue stores an issue with its comments, free of any check, and returns its number.
func (s *Server) AddIssue(repo string, draft Issue) (number int) {
	s.change(func() { number = s.open(s.mustRepo(repo), draft).Number })
	return number
}

// AddComment stores a comment, free of any check.
func (s *Server) AddComment(repo string, number int, comment Comment) {
	s.edit(repo, number, func(i *issue) { s.comment(i, comment) })
}

// AddLabel labels an issue, as a person would.
func (s *Server) AddLabel(repo string, number int, label string) {
	s.edit(repo, number, func(i *issue) { i.addLabels(label) })
}

// Edit changes an issue, as a person would. The change may not call the server.
func (s *Server) Edit(repo string, number int, change func(*Issue)) {
	s.edit(repo, number, func(i *issue) { change(&i.Issue) })
}

// Lock lets only writers comment on an issue.
func (s *Server) Lock(repo string, number int) {
	s.edit(repo, number, func(i *issue) { i.Locked = true })
}

// Delete deletes an issue.
func (s *Server) Delete(repo string, number int) {
	s.edit(repo, number, func(i *issue) { i.deleted = true })
}

// Transfer moves an issue to another repository, and returns its number there.
func (s *Server) Transfer(repo string, number int, to string) (newNumber int) {
	s.edit(repo, number, func(i *issue) {
		i.movedTo = s.open(s.mustRepo(to), i.Issue)
		newNumber = i.movedTo.Number
	})
	return newNumber
}

// Rename renames a repository. Its old name redirects.
func (s *Server) Rename(repo, to string) {
	s.change(func() {
		r := s.mustRepo(repo)
		r.Name = to
		s.repos[strings.ToLower(to)] = r
	})
}

// Issues returns a copy of a repository's issues and pull requests, oldest first.
func (s *Server) Issues(repo string) []Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	var issues []Issue
	for _, i := range s.mustRepo(repo).present() {
		held := i.Issue
		held.Labels, held.Comments = slices.Clone(i.Labels), slices.Clone(i.Comments)
		issues = append(issues, held)
	}
	return issues
}

func (s *Server) edit(repo string, number int, f func(*issue)) {
	s.change(func() {
		i := s.mustRepo(repo).issues[number-1]
		f(i)
		s.touch(i)
	})
}

func (s *Server) touch(i *issue) { i.updated, i.touched = s.now(), s.nextID() }

func (s *Server) mustRepo(name string) *repository {
	repo := s.repos[strings.ToLower(name)]
	if repo == nil {
		panic("fakegithub: no repository " + name)
	}
	return repo
}

// account finds a login's account, making one if need be.
func (s *Server) account(login string) *account {
	for _, a := range s.users {
		if a.Login == login {
			return a
		}
	}
	a := &account{User: User{Login: login}, id: s.nextID()}
	s.users = append(s.users, a)
	return a
}

func (s *Server) open(repo *repository, draft Issue) *issue {
	i := &issue{Issue: draft, id: s.nextID(), repo: repo, created: s.now()}
	s.touch(i)
	repo.issues = append(repo.issues, i)
	i.Number, i.Labels, i.Comments = len(repo.issues), nil, nil
	i.addLabels(draft.Labels...)
	for _, comment := range draft.Comments {
		s.comment(i, comment)
	}
	return i
}

func (s *Server) comment(i *issue, comment Comment) Comment {
	comment.id, comment.created = s.nextID(), s.now()
	i.Comments = append(i.Comments, comment)
	s.touch(i)
	return comment
}

func (r *repository) present() []*issue {
	return slices.DeleteFunc(slices.Clone(r.issues), func(i *issue) bool { return i.deleted || i.movedTo != nil })
}

func (i *issue) labelIndex(name string) int {
	return slices.IndexFunc(i.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

func (i *issue) addLabels(names ...string) {
	for _, name := range names {
		if i.labelIndex(name) < 0 {
			i.Labels = append(i.Labels, name)
			i.repo.addLabel(name)
		}
	}
}
