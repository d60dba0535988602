package engagement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Replay rebuilds the state from a stored journal. It fails only on a damaged journal.
func Replay(id event.EngagementID, journal []event.Record) (s *State, err error) {
	seq := 0
	defer func() {
		if p := recover(); p != nil {
			s, err = nil, fmt.Errorf("event %d does not follow from those before it: %v", seq, p)
		}
	}()
	s = New(id)
	for _, r := range journal {
		if seq++; r.Seq != seq {
			return nil, fmt.Errorf("event %d is missing", seq)
		}
		s.Apply(r)
	}
	if len(s.Mail) == 0 {
		return nil, fmt.Errorf("the journal ends at event %d, before its request", seq)
	}
	return s, nil
}

// Apply updates s with the journal's next event. It reads no policy and refuses nothing.
func (s *State) Apply(r event.Record) {
	if _, restarted := r.Event.(event.Recovered); !restarted {
		s.Clock = s.clockAt(r.At)
	}
	s.Journal = append(s.Journal, r)

	switch e := s.asOutsideWork(r.Event).(type) {
	case event.Opened:
		s.Opened, s.Board, s.boardEdits = e, e.InitialBoard, len(e.InitialBoard)
		s.inheritedDepth = e.Bounds.Depth
	case event.Granted:
		root := s.editMail(s.Root().ID)
		root.Account.Granted = root.Account.Granted.Plus(e.Amount)
		root.Deadline += e.Wall
	case event.Corrected:
		s.Corrections, s.countedFrom = append(s.Corrections, e), s.nextMailID()
		s.steeredBy(e.By)
	case event.ShownLive:
		s.shownLive = append(s.shownLive, e.Attempt)
	case event.Closed:
		s.Ending = &e

	case event.MailSent:
		s.mailSent(e)
	case event.MailFinished:
		s.mailFinished(e)
	case event.Settled:
		m := s.editMail(e.Mail)
		s.editAccount(m.CausedBy).Settle(m.Account)
		m.Settled = true
	case event.Refused:
		if e.Rule == guard.Budget {
			s.unfunded = append(s.unfunded, budgetRefusal{e, s.nextMailID()})
		}
	case event.Resolved:
		s.Resolution = &e
	case event.BoardWritten:
		s.boardWritten(e.Entry)

	case event.TurnStarted:
		member := s.Member(e.Agent)
		member.mailbox = slices.DeleteFunc(member.mailbox, func(t event.TurnStarted) bool { return t == e })
		member.Turn = &Turn{TurnStarted: e}
		if !e.Woken {
			s.openTurn(member, e)
		}
		s.showCorrections(member)
	case event.TurnEnded:
		s.turnEnded(e)
	case event.ModelCalled:
		turn := s.Member(e.Agent).Turn
		if turn.Outside.Run == nil {
			s.showCorrections(s.Member(e.Agent))
		}
		turn.ModelCall, turn.calledAt = &e, s.Clock
		s.attempts++
		s.reserve(turn, r.At, e.Reserved)
		s.spend(turn.Mail, ledger.Amount{ModelCalls: 1, Tokens: e.InputTokens})
	case event.OutsideStarted:
		s.outsideStarted(e, r.At)
	case event.OutsideAccepted:
		s.Member(e.Agent).outsideAccepted(e)
	case event.OutsideCalled:
		s.outsideCalled(e)
	case event.OutsideProgressed:
		s.Member(e.Agent).Turn.Outside.Progress = e
	case event.OutsideEnded:
		s.outsideEnded(e)
		if old, ok := r.Event.(event.ModelAnswered); ok && len(old.Calls) > 0 { // Release 1 stored a question as a call of escalate.
			s.outsideCalled(event.OutsideCalled{Agent: e.Agent, Call: old.Calls[0]})
		}
	case event.ModelAnswered:
		s.modelAnswered(e)
	case event.ModelFailed:
		s.modelFailed(e)
	case event.ModelRetried:
		turn := s.Member(e.Agent).Turn
		s.spend(turn.Mail, ledger.Amount{Tokens: turn.ModelCall.InputTokens})
		s.charge(Day(r.At), e.Charged, event.Charge{})
		s.addCost(turn, Cost{Day: Day(r.At), Model: e.ModelID, Charged: e.Charged, Assumed: true})
	case event.Trimmed:
		s.Member(e.Agent).trimmed(e)
	case event.ToolCleared:
		turn := s.Member(e.Agent).Turn
		call := turn.call(e.Call)
		if call.Run != nil {
			s.settle(turn, toolCost(turn, call.Name, nil))
			s.countEffect(turn, *call.Run, -1) // It is counted when it starts again.
			call.Repeated = call.Repeated || call.Run.SideEffect
		}
		call.stage, call.Run = cleared, nil
	case event.PreviewStarted:
		s.toolStarted(event.ToolStarted{Agent: e.Agent, Call: e.Call, Attempt: e.Attempt, Tool: e.Tool, Timeout: e.Timeout})
		s.reserve(s.Member(e.Agent).Turn, r.At, event.Charge{})
	case event.ToolStarted:
		s.toolStarted(e)
		s.reserve(s.Member(e.Agent).Turn, r.At, e.Reserved)
	case event.ToolAnswered:
		s.toolAnswered(e)

	case event.QuestionOpened:
		s.questionOpened(e)
	case event.QuestionPut:
		s.Questions[0].PutAt = r.At
	case event.QuestionAnswered:
		s.questionAnswered(e)
	case event.QuestionDropped:
		s.takeQuestion(e.ID)
	}
}

func (s *State) spend(under event.MailID, cost ledger.Amount) {
	account := s.editAccount(under)
	account.Spent = account.Spent.Plus(cost)
	s.Spent = s.Spent.Plus(cost)
}

func (s *State) mailSent(e event.MailSent) {
	m := &Mail{MailSent: e}
	if e.Kind == event.Human {
		s.countedFrom, s.allowances = e.ID+1, nil // Such mail does not say who wrote it.
	} else {
		m.Account, m.allowance = s.editAccount(e.CausedBy).Lend(e.Grant), e.Deadline-s.Clock
	}
	if e.Kind.Suspends() {
		s.Member(e.From).Turn.call(e.Call).stage = suspended
	}
	s.Mail = append(s.Mail, m)
	if s.Member(e.To) == nil {
		s.Members = append(s.Members, Member{Agent: e.To})
	}
	member := s.Member(e.To)
	member.mailbox = append(member.mailbox, event.TurnStarted{Agent: e.To, Mail: e.ID})
}

func (s *State) mailFinished(e event.MailFinished) {
	m := s.editMail(e.Mail)
	m.Result, m.finishedAt = &e, len(s.Journal)
	receiver := s.Member(m.To)
	receiver.mailbox = slices.DeleteFunc(receiver.mailbox, func(t event.TurnStarted) bool { return t.Mail == m.ID })
	if !m.Kind.Returns() || e.Status == event.Cancelled {
		return
	}
	s.addFiles(m.CausedBy, e.Files)
	if m.Kind == event.Delegate {
		sender := s.Member(m.From)
		sender.mailbox = append(sender.mailbox, event.TurnStarted{Agent: m.From, Mail: m.CausedBy, Result: m.ID})
	}
}

func (s *State) addFiles(id event.MailID, files event.Files) {
	if !files.IsZero() {
		m := s.editMail(id)
		m.Files = m.Files.With(files)
	}
}

// boardWritten copies the board, because transcripts keep the boards that they were shown.
func (s *State) boardWritten(entry event.BoardEntry) {
	board := slices.Clone(s.Board)
	if i := s.boardIndex(entry.Key); i >= 0 {
		board[i] = entry
	} else {
		board = append(board, entry)
	}
	s.Board = board
	s.boardEdits++
}

func (s *State) turnEnded(e event.TurnEnded) {
	member, m := s.Member(e.Agent), s.editMail(e.Mail)
	if member.Turn.trimmedForLastCall {
		member.Window = member.Turn.usualWindow
	}
	member.Turn, m.LastTurn = nil, e
	if e.Reply == "" {
		return
	}
	m.LastReply = e
	for child := range s.Children(m.ID) {
		unread := slices.ContainsFunc(member.mailbox, func(t event.TurnStarted) bool { return t.Result == child.ID })
		if reported := child.Result != nil && !unread; reported != child.reported {
			s.editMail(child.ID).reported = reported
		}
	}
}

func (s *State) modelAnswered(e event.ModelAnswered) {
	member := s.Member(e.Agent)
	turn := member.Turn
	s.spend(turn.Mail, ledger.Amount{Tokens: e.Usage.Total() - turn.ModelCall.InputTokens})
	s.settle(turn, Cost{Model: cmp.Or(e.ModelID, e.Model), Usage: e.Usage, Charged: e.Usage.Charge(e.Price), Unpriced: e.Price == nil})
	member.lastInputTokens, member.lastCallTook = e.Usage.Input, s.Clock-turn.calledAt
	if member.Window > 0 {
		member.lastInputTokens = 0 // A trimmed prompt stops growing, so the estimate is the better guide.
	}
	if e.Superseded {
		member.superseded++
	} else {
		turn.iterations++
	}
	turn.ModelCall, turn.wasTrimmed, turn.lastText = nil, false, cmp.Or(e.Text, turn.lastText)
	if turn.wasEmpty = e.Text == "" && len(e.Calls) == 0; turn.wasEmpty {
		return
	}
	turn.response, turn.pool = &e, s.budgetOwner(turn.Mail).Account.Left()
	for _, c := range e.Calls {
		turn.Calls = append(turn.Calls, Call{ToolCall: c})
	}
	s.calls += len(e.Calls)
	if len(e.Calls) == 0 {
		member.closeExchange()
	} else {
		s.Acted = true
	}
}

func (member *Member) trimmed(e event.Trimmed) {
	switch turn := member.Turn; {
	case !e.ForLastCall:
		turn.wasTrimmed = true
	case !turn.trimmedForLastCall:
		turn.trimmedForLastCall, turn.usualWindow = true, member.Window
	}
	member.Window, member.lastInputTokens = e.Window, 0
}

func (s *State) modelFailed(e event.ModelFailed) {
	turn := s.Member(e.Agent).Turn
	if e.Usage.Total() > 0 {
		s.spend(turn.Mail, ledger.Amount{Tokens: e.Usage.Total() - turn.ModelCall.InputTokens})
		s.settle(turn, Cost{Model: e.ModelID, Usage: e.Usage, Charged: e.Usage.Charge(e.Price), Unpriced: e.Price == nil})
	} else {
		s.settle(turn, Cost{Model: e.ModelID, Charged: turn.failedCharge(e.Billed, e.Price), Assumed: true})
	}
	if e.Failure == event.Overflow && !turn.wasTrimmed {
		turn.overflowError = e.Error
	}
	turn.ModelCall = nil
}

func (s *State) toolStarted(e event.ToolStarted) {
	turn := s.Member(e.Agent).Turn
	call := turn.call(e.Call)
	call.stage, call.Run = running, &e
	s.attempts++
	s.countEffect(turn, e, 1)
}

func (s *State) countEffect(turn *Turn, run event.ToolStarted, n int) {
	if !run.SideEffect {
		return
	}
	if s.effects += n; !run.Free {
		s.spend(turn.Mail, ledger.Amount{SideEffects: int64(n)})
	}
}

func (s *State) toolAnswered(e event.ToolAnswered) {
	member := s.Member(e.Agent)
	call, m := member.Turn.call(e.Call), s.MailByID(member.Turn.Mail)
	if call.Run != nil {
		s.settle(member.Turn, toolCost(member.Turn, call.Name, e.Charged))
	}
	if call.Run != nil && call.Run.InCopy && (call.Run.SideEffect || e.Content != "") {
		s.content = e.Content
	}
	s.PullRequest = cmp.Or(e.PullRequest, s.PullRequest)
	call.stage, call.Run, call.result = answered, nil, e
	s.addFiles(m.ID, event.Files{Attached: e.Attachments})
	if e.Check != nil {
		s.runs = append(s.runs, run{*e.Check, m.ID})
	}
	if !slices.ContainsFunc(member.Turn.Calls, func(c Call) bool { return c.stage != answered }) {
		member.closeExchange()
	}
}

func (s *State) questionOpened(e event.QuestionOpened) {
	s.Questions = append(s.Questions, Question{QuestionOpened: e})
	s.questionsOpened++
	if e.Call == "" {
		return
	}
	call := s.Member(e.Agent).Turn.call(e.Call)
	call.stage, call.Run = suspended, nil
	if e.Kind == event.Approval {
		call.stage = awaitingApproval
	}
}

func (s *State) questionAnswered(e event.QuestionAnswered) {
	q := s.takeQuestion(e.ID)
	s.Member(q.Agent).Turn.Outside.Answer = e.Text
	s.narrowedBy = narrowed(s.narrowedBy, e.Narrows...)
	if q.Rule.IsLoop() {
		s.countedFrom, s.inheritedDepth = s.nextMailID(), 0
	}
	if q.Kind == event.Question {
		s.steeredBy(e.By)
	} else if e.ForTask {
		s.allowances = append(s.allowances, allowance{q.Tool, e.By})
	}
	if e.Approved && q.Call == "" {
		s.Member(q.Agent).mayStart = true
	} else if e.Approved {
		call := s.Member(q.Agent).Turn.call(q.Call)
		call.stage, call.approved = undecided, true
		if q.Preview != nil {
			call.Approved = q.Preview.Fingerprint
		}
	}
}

func (s *State) takeQuestion(id event.QuestionID) Question {
	i := slices.IndexFunc(s.Questions, func(q Question) bool { return q.ID == id })
	q := s.Questions[i]
	s.Questions = slices.Delete(s.Questions, i, i+1)
	return q
}
