package turn

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// SpecsIn returns the tools as a workspace has them. It does not change specs.
// named is set if allow or admins names everyone who has had a say in the work.
func (r *Runner) SpecsIn(use config.WorkspaceUse, named bool, specs []agents.ToolSpec) []agents.ToolSpec {
	if use.Root == "" && len(use.Withheld) == 0 {
		return specs
	}
	kept := make([]agents.ToolSpec, 0, len(specs))
	for _, spec := range specs {
		edits, isRun := slices.Contains(config.WriteTools, spec.Name), spec.Name == config.RunTool && use.Repo != ""
		if edits || isRun {
			spec.SkipApproval = use.Approval == config.ApprovalNever && (edits || named)
		}
		spec.InCopy = spec.InWorkspace && use.Repo != ""
		if r.Confined && slices.Contains(use.Contained, spec.Name) {
			spec.Free, spec.SkipApproval = true, spec.SkipApproval || edits || named
			spec.Repeatable = !isRun // A declared command is a check, and an edit can tell whether it was made.
		}
		if !slices.ContainsFunc(use.Withheld, func(pattern string) bool { matched, _ := path.Match(pattern, spec.Name); return matched }) {
			kept = append(kept, spec)
		}
	}
	return kept
}

// workspaceKey tells workspaces apart.
type workspaceKey struct {
	root string
	// chain is set for a working copy, and person for a direct chat's folder.
	chain  agents.EngagementID
	person Person
}

// workspaceQueues has a queue for each workspace, for as long as anything refers to it.
type workspaceQueues struct {
	mu     sync.Mutex
	queues map[workspaceKey]weak.Pointer[Queue]
}

func (w *workspaceQueues) of(s *engagement.State, use config.WorkspaceUse) *Queue {
	key := workspaceKey{root: use.RealRoot}
	if use.Repo != "" {
		key.chain = s.FirstID()
	} else if use.PerChat {
		key.person = PersonOf(s)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	queue := w.queues[key].Value()
	if queue == nil {
		queue = NewQueue(1)
		w.queues[key] = weak.Make(queue)
		runtime.AddCleanup(queue, w.forget, key)
	}
	return queue
}

func (w *workspaceQueues) forget(key workspaceKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queues[key].Value() == nil {
		delete(w.queues, key)
	}
}

// inCopy reports whether an owner's workspace is a working copy.
func (r *Runner) inCopy(owner agents.Owner) bool {
	return r.Copies != nil && r.config.WorkspaceOf(config.VenueID(owner.Venue), owner.Direct).Repo != ""
}

// content returns the hash of an owner's copy, or "" if that is unknown.
func (r *Runner) content(ctx context.Context, owner agents.Owner) string {
	content, err := r.Copies.Content(ctx, owner)
	if err != nil {
		return ""
	}
	return content
}

const (
	instructionsHeading = "\n\n# The repository's AGENTS.md\nFollow it when you work in the repository. The rules above come first.\n\n"
	// instructionsTimeout is how long a model call waits for a fetch.
	instructionsTimeout = 2 * time.Minute
)

// instructions returns what a repository tells the agents that have a tool for it.
func (r *Runner) instructions(ctx context.Context, s *engagement.State, p engagement.Policy, agent agents.Name) string {
	owner := ownerOf(s, agent)
	if !r.inCopy(owner) || !slices.ContainsFunc(s.OfferedTools(p, s.Member(agent).Turn.Mail), usesFiles) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, instructionsTimeout)
	defer cancel()
	text, err := r.Copies.Instructions(ctx, owner)
	if err != nil {
		r.Logger.WarnContext(ctx, "the repository's AGENTS.md could not be read", "engagement", s.ID, "error", err)
	}
	if text == "" {
		return ""
	}
	return instructionsHeading + text
}

func usesFiles(tool agents.ToolSpec) bool { return tool.InWorkspace || tool.PathArgument != "" }
