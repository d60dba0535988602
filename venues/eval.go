package venues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"os"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/eval"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

// Evaluation plays cases through gateways that have a throwaway database and workspace, no chat, no GitHub and no routes.
type Evaluation struct {
	Suite *config.Suite
	// Sides are one or two. The first has the judge.
	Sides []EvalSide
	Runs  int
	// MaxUSD and MaxTokens cap all runs and the judge together.
	MaxUSD    float64
	MaxTokens int64

	JSON, Color bool
	Width       int
	// Progress gets a line for each run.
	Progress io.Writer
	Logger   *slog.Logger
}

// EvalSide is one venues file.
type EvalSide struct {
	File string
	// Config was loaded Offline.
	Config *config.Config
	Models map[string]agents.Model
	// Tools returns those of a throwaway configuration: the ones that stay in its workspace, and all others, which never run.
	Tools func(*config.Config) (safe []agents.Tool, withheld []agents.ToolSpec, files agents.Files)
}

// ErrEvalFailed means that a run failed, or was not made.
var ErrEvalFailed = errors.New("not every case passed")

// Run writes the report, even if it has to stop early.
func (e Evaluation) Run(ctx context.Context, w io.Writer) error {
	var files, names []string
	for _, c := range e.Suite.Cases {
		names = append(names, c.Name)
	}
	for _, side := range e.Sides {
		files = append(files, side.File)
		for _, c := range e.Suite.Cases {
			if c.Venue != "" && side.Config.Venue(c.Venue) == nil {
				return fmt.Errorf("%s has no venue %q, which the case %q names", side.File, c.Venue, c.Name)
			}
		}
	}
	report := eval.NewReport(files, names)
	limit := &eval.Cap{Left: event.Charge{Tokens: e.MaxTokens, MicroUSD: int64(math.Round(e.MaxUSD * 1e6))}}
	// Every case gets its first run before any gets a second, and the sides take turns.
	total := e.Runs * len(names) * len(files)
	for n := 0; n < total && report.Stopped == ""; n++ {
		c, side := n/len(files)%len(names), n%len(files)
		switch run, err := e.runCase(ctx, e.Suite.Cases[c], side, report, limit); {
		case ctx.Err() != nil:
			report.Stopped = "it was interrupted"
		case errors.Is(err, eval.ErrCap):
			report.Stopped = "the spending cap was reached; --max-usd and --max-tokens raise it"
		case err != nil:
			report.Stopped = fmt.Sprintf("%q could not be played: %v", names[c], err)
		default:
			fmt.Fprintf(e.Progress, "[%d/%d] %s\n", n+1, total, report.Add(c, side, run))
		}
	}
	report.Finish(e.Runs)
	var err error
	if e.JSON {
		err = timeline.PrintJSON(w, report)
	} else {
		err = report.WriteText(w, timeline.Style{Color: e.Color, Width: e.Width})
	}
	if err == nil && !report.Passed {
		err = ErrEvalFailed
	}
	return err
}

func (e Evaluation) runCase(ctx context.Context, c config.Case, sideIndex int, report *eval.Report, limit *eval.Cap) (run eval.Run, err error) {
	dir, err := os.MkdirTemp("", "greenroom-eval-")
	if err != nil {
		return run, err
	}
	defer os.RemoveAll(dir)
	side := e.Sides[sideIndex]
	cfg := side.Config.Throwaway(*cmp.Or(side.Config.Venue(c.Venue), &side.Config.AI.Venues[0]), c, dir)
	cfg.AI.Venues[0].Limits = limit.Limits()
	before, err := eval.Fill(cfg.AI.Tools.Workspace.Root, c)
	if err != nil {
		return run, err
	}
	played, took, err := e.play(ctx, side, cfg, c)
	run = eval.Run{Answer: played.Answer, Seconds: took.Round(time.Millisecond).Seconds(), Spent: report.Sides[sideIndex].Charge(played, limit)}
	if err != nil {
		return run, err
	}
	if played.Limited {
		return run, eval.ErrCap
	}
	after, err := eval.ReadFiles(cfg.AI.Tools.Workspace.Root)
	run.Failures = eval.Check(c.Expect, played, before, after)
	if len(c.Expect.Judge) > 0 && e.judge().Model == nil {
		return run, errors.New(`no model can judge: add an entry "judge" to ai.models`)
	}
	for i := 0; i < len(c.Expect.Judge) && err == nil; i++ {
		verdict, spent, judgeErr := e.judge().Check(ctx, c.Expect.Judge[i], played, limit)
		verdict.Reason, err = e.Sides[0].Config.Masker().Text(verdict.Reason), judgeErr
		run.Judged = append(run.Judged, verdict)
		report.Judging.Add(spent)
	}
	return run, err
}

func (e Evaluation) play(ctx context.Context, side EvalSide, cfg *config.Config, c config.Case) (played eval.Played, took time.Duration, err error) {
	gate := new(eval.Gate)
	o := Options{Config: cfg, Models: map[string]agents.Model{}, Remotes: map[agents.Name]agents.Remote{}, SandboxOnly: true, Logger: e.Logger}
	for name, model := range side.Models {
		o.Models[name] = gate.Before(model)
	}
	ofTools := c
	ofTools.Tools = maps.Clone(c.Tools)
	for _, remote := range cfg.A2A.Mailbox.Remotes {
		o.Remotes[remote.Agent] = eval.Remote{Name: remote.Agent, Case: c}
		delete(ofTools.Tools, string(remote.Agent))
	}
	o.CodingAgents = map[string]agents.CodingAgent{}
	for name := range cfg.AI.Models {
		o.CodingAgents[name] = eval.CodingAgent{Case: c}
	}
	for name, agent := range cfg.Agents {
		if cfg.AI.Models[agent.Model].API == config.ACP {
			delete(ofTools.Tools, string(name))
		}
	}
	safe, withheld, files := side.Tools(cfg)
	tools := eval.Tools(ofTools, safe, withheld, cfg.AI.Tools.Commands)
	o.Tools, o.Files = []agents.Toolbox{eval.WithoutApproval(tools, cfg.WorkspaceOf("", false).Contained)}, files
	if err := o.check(); err != nil {
		return played, 0, err
	}
	r, err := start(ctx, o, api.NewGuard(""))
	if err != nil {
		return played, 0, err
	}
	began := time.Now()
	played, err = eval.Player{Engine: r.engine, Intake: r.intake, Gate: gate}.Play(ctx, c.Say)
	took = time.Since(began)
	return played, took, errors.Join(err, r.drain(new(http.Server)))
}

// judge is the first side's entry "judge" of ai.models, or else its first entry agent's model.
func (e Evaluation) judge() eval.Judge {
	side := e.Sides[0]
	name := "judge"
	if side.Models[name] == nil {
		name = side.Config.Agents[side.Config.AI.Venues[0].Entry].Model
	}
	name = cmp.Or(side.Config.AI.Models[name].Via, name)
	return eval.Judge{Model: side.Models[name], Entry: side.Config.AI.Models[name]}
}
