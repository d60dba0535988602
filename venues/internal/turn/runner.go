// Package turn does an engagement's slow work: it makes one model call or runs one tool, and
// returns what happened as a command.
package turn

import (
	"context"
	"log/slog"
	"sync"
	"time"
	"weak"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/jobs"
)

// Runner holds the models and tools. It is safe for concurrent use.
type Runner struct {
	Models  map[string]Model
	Remotes map[agents.Name]agents.Remote
	// CodingAgents has a program for each entry of ai.models with api: acp.
	CodingAgents map[string]agents.CodingAgent
	Toolboxes    []agents.Toolbox
	// Files is nil if there is no workspace.
	Files agents.Files
	// Copies is nil if no workspace is a repository. Confined is set if programs in a copy reach nothing else.
	Copies   agents.Copies
	Confined bool
	// Workers is nil unless they run the copies.
	Workers *jobs.Queue
	Blobs   Blobs
	// Chat and Recall are set by the engine.
	Chat   Chat
	Recall Recall
	// Mask takes secrets out of all that models, tools and remote agents return.
	Mask *mask.Masker
	// OnDelta, if set, gets the text of each model call as it is written. It must not block.
	OnDelta func(event.EngagementID, event.AttemptID, agents.Delta)
	Logger  *slog.Logger

	config     *config.Config
	workspaces *workspaceQueues
	// unmarkedReasoning holds, for each model's id that has answered, whether it has ever begun with reasoning that no mark opens.
	unmarkedReasoning sync.Map
}

// Model is an entry of ai.models.
type Model struct {
	agents.Model
	// Label is what the journal calls it.
	Label string
	// ID is the provider's name for it.
	ID       string
	Queue    *Queue
	Fallback string
	// ContextTokens and MaxTools are zero if no limit is known.
	ContextTokens   int64
	MaxTools        int
	MaxOutputTokens int64
	// Price is nil if it is unknown.
	Price *event.Price
	// Via and WaitTimeout are a coding agent's.
	Via         string
	WaitTimeout time.Duration
}

// Blobs keeps attachments.
type Blobs interface {
	PutBlob(ctx context.Context, data []byte) (event.BlobID, error)
	Blob(ctx context.Context, id event.BlobID) ([]byte, error)
}

// Configure sets Models and Mask. It keeps the queues of an earlier runner, if there is one,
// since calls in flight hold slots in them.
func (r *Runner) Configure(cfg *config.Config, models map[string]agents.Model, earlier *Runner) {
	if earlier == nil {
		earlier = &Runner{workspaces: &workspaceQueues{queues: map[workspaceKey]weak.Pointer[Queue]{}}}
	}
	r.Models, r.Mask, r.config, r.workspaces = map[string]Model{}, cfg.Masker(), cfg, earlier.workspaces
	for name, entry := range cfg.AI.Models {
		model := Model{
			Model: models[name], Label: name, ID: entry.Model, Queue: earlier.Models[name].Queue, Fallback: entry.Fallback,
			ContextTokens: entry.ContextTokens, MaxTools: entry.MaxTools, MaxOutputTokens: entry.MaxOutputTokens, Price: (*event.Price)(entry.Price),
			Via: entry.Via, WaitTimeout: entry.WaitTimeout,
		}
		if model.Queue == nil || model.Queue.size != entry.Concurrency {
			model.Queue = NewQueue(entry.Concurrency)
		}
		if entry.API == config.Script {
			model.Label = string(config.Script)
		}
		r.Models[name] = model
	}
}

// Specs describes the declared tools as they are now, and the recall tools.
func (r *Runner) Specs() []agents.ToolSpec {
	var specs []agents.ToolSpec
	for _, box := range r.Toolboxes {
		for _, tool := range box.Tools() {
			spec := tool.Spec()
			_, spec.Previews = tool.(agents.Previewer)
			specs = append(specs, spec)
		}
	}
	if r.Recall != nil {
		specs = append(specs, engagement.RecallTools...)
	}
	return specs
}

func (r *Runner) tool(name string) agents.Tool {
	for _, box := range r.Toolboxes {
		for _, tool := range box.Tools() {
			if tool.Spec().Name == name {
				return tool
			}
		}
	}
	return nil
}

// QueueFor returns the queue that work must enter before it starts, so that waiting costs it no time.
func (r *Runner) QueueFor(s *engagement.State, p engagement.Policy, w engagement.Work) *Queue {
	if agent := p.Agents[w.Agent]; w.Tool == "" && agent != nil {
		return r.Models[agent.Model].Queue
	}
	for _, spec := range p.Tools {
		if spec.Name == w.Tool && spec.InWorkspace {
			return r.workspaces.of(s, r.config.WorkspaceOf(config.VenueID(s.Venue), s.IsDirect()))
		}
	}
	return nil
}
