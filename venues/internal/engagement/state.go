// Package engagement holds the rules of collaboration: mailboxes, turns, budgets, freezes and endings.
//
// It does no I/O and reads no clock. Decide turns a command into events, State.Apply applies an
// event to the state, and State.Pending lists the slow work that is ready to start.
package engagement

import (
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// State is the result of applying a journal. Decide never changes a State that it is given, so one that
// has been handed out can be read without a lock.
type State struct {
	ID event.EngagementID
	event.Opened
	Journal []event.Record

	// Mail is in order of sending. The first is the request, and holds the root grant.
	// States share each Mail, so Apply changes one only through editMail.
	Mail    []*Mail
	Members []Member
	// Board is in order of first writing.
	Board []event.BoardEntry
	// Corrections are what people have added to the request, in order.
	Corrections []event.Corrected
	// Questions are the open ones. Only the first is put to a person.
	Questions []Question
	// Spent is the cost of all calls so far, settled or not.
	Spent ledger.Amount
	// Charged is what counts against the venue's limits, oldest day first.
	Charged []DayCharge
	// Costs are in order of settling.
	Costs []Cost
	// Clock runs only while a call is in flight.
	Clock event.Millis
	// Acted is set once the lead has called a tool.
	Acted bool
	// Resolution is the lead's verdict on its Assignment, if it has given one.
	Resolution *event.Resolved
	// PullRequest is the one that the engagement has opened or updated, if any.
	PullRequest *event.PullRequest
	// Ending is nil while the engagement is open.
	Ending *event.Closed

	// AwaitingWorker lists the attempts in flight that no worker has taken up. The journal does not say that, so it
	// is set only in a copy that is made to be shown.
	AwaitingWorker []event.AttemptID

	// cloned is set once a clone has taken the spare capacity of the slices that only grow.
	cloned *atomic.Bool

	runs []run
	// effects counts the side effects that were started, free or not.
	effects int
	// content is the hash of the working copy, or empty if that is unknown.
	content    string
	unfunded   []budgetRefusal
	boardEdits int
	allowances []allowance
	shownLive  []event.AttemptID
	// narrowedBy holds the lists of patterns that answers have narrowed all work to.
	narrowedBy [][]string
	// countedFrom is the first mail that the loop rules count.
	countedFrom event.MailID
	// inheritedDepth is the depth that the request came with, until a person lets a loop go on.
	inheritedDepth                   int
	attempts, calls, questionsOpened int
}

// Mail is one mail and what has become of it.
type Mail struct {
	event.MailSent
	// Account is empty for all human mail but the first, whose account they share.
	Account ledger.Account
	Settled bool
	// LastTurn is how its latest turn ended, and LastReply is the latest turn that had a reply.
	LastTurn, LastReply event.TurnEnded
	// Files go with its result.
	Files event.Files
	// Result is nil until the mail is finished.
	Result *event.MailFinished

	// reported is set once the sender has replied with the result in view.
	reported bool
	// finishedAt is the position of its result in the journal.
	finishedAt int
	// allowance is the time that it was given.
	allowance event.Millis
}

// Member is an agent's state in an engagement.
type Member struct {
	Agent agents.Name
	// Turn is nil while the mailbox is free.
	Turn       *Turn
	Transcript []Entry
	// Window is how many tokens of the transcript the agent is shown; zero is all.
	Window int64
	// OutsideContext is where a remote or coding agent keeps this transcript, and Delivered is how many
	// of the entries a coding agent has been given.
	OutsideContext string
	Delivered      int

	mailbox []event.TurnStarted
	// mayStart is set once a person has approved that a coding agent works on this request.
	mayStart bool
	// What the agent has been shown, so that it is not shown it again.
	seenRequest                     event.MailID
	seenBoardEdits, seenCorrections int
	// superseded counts its replies that were held back for corrections.
	superseded int
	// What its previous calls took, to estimate the next.
	transcriptTokens, lastInputTokens int64
	lastCallTook                      event.Millis
	// tokensAfterStubs is the transcript's size just after its old results last shrank.
	tokensAfterStubs int64
}

// Turn is an agent at work on one mail.
type Turn struct {
	event.TurnStarted
	// ModelCall is the call in flight, if any.
	ModelCall *event.ModelCalled
	// Calls are the tool calls of the latest response, until all have their results.
	Calls   []Call
	Outside OutsideTurn

	response *event.ModelAnswered
	// iterations counts the responses of this turn.
	iterations int
	calledAt   event.Millis
	// reserved is set aside for the call in flight, on the day reservedOn.
	reserved   event.Charge
	reservedOn string
	// pool is what the mail had left when the response came.
	pool                 ledger.Amount
	wasEmpty, wasTrimmed bool
	// overflowError is the refusal that led to trimming.
	overflowError string
	// lastText is the model's latest text, even beside tool calls.
	lastText string
	// trimmedForLastCall is set until the turn ends. The member then gets usualWindow back.
	trimmedForLastCall bool
	usualWindow        int64
}

// Call is a tool call and its progress.
type Call struct {
	event.ToolCall
	// Run is set while a declared tool runs, or makes its preview, which is no side effect.
	Run *event.ToolStarted
	// Approved is the fingerprint of the preview that a person approved.
	Approved string
	// Repeated is set once a restart has cut off its side effect.
	Repeated bool

	stage    stage
	approved bool
	// permission is set on a coding agent's request for one.
	permission bool
	result     event.ToolAnswered
}

type stage int

const (
	undecided stage = iota
	// suspended calls wait for another agent's reply, or a person's answer.
	suspended
	awaitingApproval
	cleared
	running
	answered
)

// Question is an open question or approval.
type Question struct {
	event.QuestionOpened
	// PutAt is zero while it waits its turn.
	PutAt time.Time
}

// run is a command that ran under a mail.
type run struct {
	event.Check
	mail event.MailID
}

// budgetRefusal is something that the budget rule refused.
type budgetRefusal struct {
	event.Refused
	// nextMail is the first mail that came after it.
	nextMail event.MailID
}

// New returns the state before an engagement's first event.
func New(id event.EngagementID) *State {
	return &State{ID: id, cloned: new(atomic.Bool)}
}

// clone returns a state that Apply can change without touching s. The first clone appends to the
// journal, the costs and the transcripts in place, beyond what s sees of them, so a step copies none.
func (s *State) clone() *State {
	c := *s
	c.cloned = new(atomic.Bool)
	first := s.cloned != nil && !s.cloned.Swap(true)
	if !first {
		c.Journal, c.Costs = slices.Clip(s.Journal), slices.Clip(s.Costs)
	}
	c.Corrections, c.runs, c.unfunded = slices.Clip(s.Corrections), slices.Clip(s.runs), slices.Clip(s.unfunded)
	c.allowances, c.shownLive = slices.Clip(s.allowances), slices.Clip(s.shownLive)
	c.Mail, c.Members, c.Questions = slices.Clone(s.Mail), slices.Clone(s.Members), slices.Clone(s.Questions)
	for i := range c.Members {
		member := &c.Members[i]
		if member.mailbox = slices.Clone(member.mailbox); !first {
			member.Transcript = slices.Clip(member.Transcript)
		}
		if member.Turn != nil {
			turn := *member.Turn
			turn.Calls = slices.Clone(turn.Calls)
			member.Turn = &turn
		}
	}
	return &c
}

// Phase is where an engagement stands.
type Phase string

// The phases.
const (
	Running Phase = "running"
	Frozen  Phase = "frozen"
	Closed  Phase = "closed"
)

// Phase says where the engagement stands.
func (s *State) Phase() Phase {
	switch {
	case s.Ending != nil:
		return Closed
	case len(s.Questions) > 0:
		return Frozen
	default:
		return Running
	}
}

// MailByID returns mail that exists.
func (s *State) MailByID(id event.MailID) *Mail { return s.Mail[id-1] }

// editMail replaces a mail with a copy that Apply may change. Pointers to the old one do not see that.
func (s *State) editMail(id event.MailID) *Mail {
	s.Mail[id-1] = new(*s.Mail[id-1])
	return s.Mail[id-1]
}

// editAccount returns the account that work under id draws on, for Apply to change.
func (s *State) editAccount(id event.MailID) *ledger.Account {
	return &s.editMail(s.budgetOwner(id).ID).Account
}

// Root is the request. Its Account and Deadline are the whole engagement's.
func (s *State) Root() *Mail { return s.Mail[0] }

// Member returns the agent's state, or nil if it has had no mail.
func (s *State) Member(agent agents.Name) *Member {
	for i := range s.Members {
		if s.Members[i].Agent == agent {
			return &s.Members[i]
		}
	}
	return nil
}

// IsPrivate reports whether the engagement is in a direct chat. Release 1 stored only the Bot.
func (s *State) IsPrivate() bool { return s.Private || s.Origin.Bot != "" }

// Collaborated reports whether any agent has written to another.
func (s *State) Collaborated() bool {
	return slices.ContainsFunc(s.Mail, func(m *Mail) bool { return m.Kind != event.Human })
}

// Asked returns a question of the journal, open or not.
func (s *State) Asked(id event.QuestionID) event.QuestionOpened {
	for _, r := range slices.Backward(s.Journal) {
		if q, ok := r.Event.(event.QuestionOpened); ok && q.ID == id {
			return q
		}
	}
	return event.QuestionOpened{}
}

// budgetOwner returns the mail whose grant and deadline the work under id draws on.
func (s *State) budgetOwner(id event.MailID) *Mail {
	if m := s.MailByID(id); m.Kind != event.Human {
		return m
	}
	return s.Root()
}

// lineage yields the mail, then each mail above it, up to a person's.
func (s *State) lineage(id event.MailID) iter.Seq[*Mail] {
	return func(yield func(*Mail) bool) {
		for next := id; next != 0 && yield(s.MailByID(next)); {
			next = s.MailByID(next).CausedBy
		}
	}
}

// descends reports whether id is ancestor, or lies below it.
func (s *State) descends(id, ancestor event.MailID) bool {
	for m := range s.lineage(id) {
		if m.ID == ancestor {
			return true
		}
	}
	return false
}

// Children yields the mail that was sent under id, in order.
func (s *State) Children(id event.MailID) iter.Seq[*Mail] {
	return func(yield func(*Mail) bool) {
		for _, m := range s.Mail[id:] {
			if m.CausedBy == id && !yield(m) {
				return
			}
		}
	}
}

// OpenMail yields the mail that has no result yet, in order.
func (s *State) OpenMail() iter.Seq[*Mail] {
	return func(yield func(*Mail) bool) {
		for _, m := range s.Mail {
			if m.Result == nil && !yield(m) {
				return
			}
		}
	}
}

func (s *State) nextMailID() event.MailID { return event.MailID(len(s.Mail) + 1) }

func (t *Turn) call(id event.CallID) *Call {
	return &t.Calls[slices.IndexFunc(t.Calls, func(c Call) bool { return c.ID == id })]
}
