package envelope

// Kind tells the receiver of a message what is expected of it.
type Kind string

// The kinds, a closed set.
const (
	KindPlatformRequest  Kind = "platform-request"
	KindVerdict          Kind = "verdict"
	KindUpgradeAvailable Kind = "upgrade-available"
	KindBreakingChange   Kind = "breaking-change"
	KindFinding          Kind = "finding"
	KindHandoff          Kind = "handoff"
	KindBlocked          Kind = "blocked"
)

var kinds = []Kind{
	KindPlatformRequest, KindVerdict, KindUpgradeAvailable, KindBreakingChange,
	KindFinding, KindHandoff, KindBlocked,
}

// Status is the state of the issue once the message is written.
type Status string

// The statuses, a closed set.
const (
	StatusOpen     Status = "open"
	StatusAnswered Status = "answered"
	StatusAccepted Status = "accepted"
	StatusRejected Status = "rejected"
	StatusBlocked  Status = "blocked"
	StatusDone     Status = "done"
)

var statuses = []Status{
	StatusOpen, StatusAnswered, StatusAccepted, StatusRejected, StatusBlocked, StatusDone,
}

// The labels, which are the same in every repository. An issue has one agent:* label at a time.
const (
	LabelNeedsTriage     = "agent:needs-triage"
	LabelReady           = "agent:ready"
	LabelInProgress      = "agent:in-progress"
	LabelBlocked         = "agent:blocked"
	LabelDone            = "agent:done"
	LabelPlatformRequest = "platform-request"
	LabelBreakingChange  = "breaking-change"
	LabelDemandMulti     = "demand:multi"
)

// LabelFormNeedsTriage is what Plenipo's issue form sets, beside LabelPlatformRequest, in place of
// LabelNeedsTriage. Alone it means nothing here, since many repositories use it for other purposes.
const LabelFormNeedsTriage = "needs-triage"

// StateLabelPrefix starts each label that gives an issue's state.
const StateLabelPrefix = "agent:"

// handoffLines are the lines that a handoff of unfinished work should have.
var handoffLines = []string{"Done", "Not done", "Stopped because", "Next step"}
