package eval

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/usage"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Report is the result of an evaluation. Scripts rely on its keys: add, but change none.
type Report struct {
	Passed bool `json:"passed"`
	// Stopped says why not all runs were made.
	Stopped string `json:"stopped,omitempty"`
	// Sides has one for each venues file.
	Sides []Side       `json:"sides"`
	Cases []CaseResult `json:"cases"`
	// Judging is what the judge used.
	Judging Spent `json:"judging"`
}

// Side sums up the runs with one venues file.
type Side struct {
	File   string `json:"file"`
	Passes int    `json:"passes"`
	Runs   int    `json:"runs"`
	Spent
	// Prompts holds the hashes that each agent had.
	Prompts map[agents.Name][]string `json:"prompts"`
}

// CaseResult has a Result for each side.
type CaseResult struct {
	Name    string   `json:"name"`
	Passed  bool     `json:"passed"`
	Results []Result `json:"results"`
}

// Result is a case's runs on one side.
type Result struct {
	Passes int   `json:"passes"`
	Runs   []Run `json:"runs"`
}

// Run is one playing of a case.
type Run struct {
	Passed   bool      `json:"passed"`
	Failures []string  `json:"failures,omitempty"`
	Judged   []Verdict `json:"modelJudged,omitempty"`
	Answer   string    `json:"answer"`
	Seconds  float64   `json:"seconds"`
	Spent
}

// Spent is what some calls used. USD is null if a price is unknown.
type Spent struct {
	ModelCalls int64       `json:"modelCalls"`
	Tokens     int64       `json:"tokens"`
	USD        *float64    `json:"usd"`
	Money      event.Money `json:"-"`
}

// Add adds more to s.
func (s *Spent) Add(more Spent) {
	s.ModelCalls, s.Tokens, s.Money = s.ModelCalls+more.ModelCalls, s.Tokens+more.Tokens, s.Money.Plus(more.Money)
	s.USD = s.Money.USD()
}

func (s Spent) String() string {
	return strings.TrimSuffix(wording.Count(s.Tokens, "token")+", "+wording.Price(s.Money), ", ")
}

// NewReport returns a report with no runs.
func NewReport(files, cases []string) *Report {
	r := new(Report)
	r.Judging.Add(Spent{})
	for _, file := range files {
		r.Sides = append(r.Sides, Side{File: file, Spent: r.Judging, Prompts: map[agents.Name][]string{}})
	}
	for _, name := range cases {
		r.Cases = append(r.Cases, CaseResult{Name: name, Results: slices.Repeat([]Result{{Runs: []Run{}}}, len(files))})
	}
	return r
}

// Charge adds what was played to a side's totals, and returns that.
func (s *Side) Charge(p Played, limit *Cap) (spent Spent) {
	spent.Add(Spent{})
	for _, state := range p.States {
		spent.Add(Spent{ModelCalls: state.Spent.ModelCalls, Tokens: state.Spent.Tokens, Money: state.Money()})
		for _, c := range state.Charged {
			limit.Add(c.Total)
		}
		for _, use := range usage.PromptsOf(state) {
			if !slices.Contains(s.Prompts[use.Agent], use.Hash) {
				s.Prompts[use.Agent] = append(s.Prompts[use.Agent], use.Hash)
			}
		}
	}
	s.Add(spent)
	return spent
}

// Add notes a run, and returns a line of progress.
func (r *Report) Add(caseIndex, sideIndex int, run Run) string {
	side, result, word := &r.Sides[sideIndex], &r.Cases[caseIndex].Results[sideIndex], "FAIL"
	if run.Passed = len(run.problems()) == 0; run.Passed {
		side.Passes, result.Passes, word = side.Passes+1, result.Passes+1, "pass"
	}
	side.Runs, result.Runs = side.Runs+1, append(result.Runs, run)
	return wording.Line(fmt.Sprintf("%s %s%s (%s, %s)", word, r.label(sideIndex), r.Cases[caseIndex].Name, run.Spent, seconds(run.Seconds)))
}

// Finish decides what has passed: that takes so many runs on every side, and no failure.
func (r *Report) Finish(runs int) {
	r.Passed = true
	for i := range r.Cases {
		c := &r.Cases[i]
		c.Passed = !slices.ContainsFunc(c.Results, func(result Result) bool { return result.Passes < runs })
		r.Passed = r.Passed && c.Passed
	}
}

func (run Run) problems() []string {
	problems := slices.Clone(run.Failures)
	for _, v := range run.Judged {
		if !v.Passed {
			problems = append(problems, fmt.Sprintf("model-judged: %q is not met: %s", v.Claim, v.Reason))
		}
	}
	return problems
}

// label tells the sides apart, if there are two.
func (r *Report) label(side int) string {
	if len(r.Sides) == 1 {
		return ""
	}
	return string(rune('A'+side)) + ": "
}

// WriteText writes a table with the sides beside each other, then the failures and the totals.
func (r *Report) WriteText(w io.Writer, style timeline.Style) error {
	table, judged := [][]string{{"CASE"}}, false
	var notes []string
	for i := range r.Sides {
		table[0] = append(table[0], r.label(i)+"PASSED", "TOKENS", "COST", "TIME")
	}
	for _, c := range r.Cases {
		row := []string{wording.Excerpt(c.Name, 60)}
		for i, result := range c.Results {
			row = append(row, result.cells()...)
			for _, run := range result.Runs {
				if len(run.Judged) > 0 {
					row[0], judged = wording.Excerpt(c.Name, 60)+" *", true
				}
				for _, problem := range run.problems() {
					if note := "✗ " + r.label(i) + c.Name + ": " + problem; !slices.Contains(notes, note) {
						notes = append(notes, note)
					}
				}
			}
		}
		table = append(table, row)
	}
	if judged {
		notes = append(notes, fmt.Sprintf("* Partly model-judged, which is a model's opinion. Judging used %s.", r.Judging))
	}
	for i, side := range r.Sides {
		notes = append(notes, fmt.Sprintf("%s%s passed %d of %s, and used %s.", r.label(i), side.File, side.Passes, wording.Count(int64(side.Runs), "run"), side.Spent))
	}
	if r.Stopped != "" {
		notes = append(notes, "Stopped early, because "+r.Stopped+".")
	}
	return timeline.Table(w, "Each case's mean for a run, with the least and the most", table, notes, style)
}

func (result Result) cells() []string {
	if len(result.Runs) == 0 {
		return []string{"not run", "", "", ""}
	}
	cost := result.spread(func(run Run) float64 { return float64(run.Money.MicroUSD) }, func(n float64) string { return wording.Money(event.Money{MicroUSD: int64(n)}) })
	if slices.ContainsFunc(result.Runs, func(run Run) bool { return run.Money.Unpriced }) {
		cost = "unknown"
	}
	return []string{
		fmt.Sprintf("%d/%d", result.Passes, len(result.Runs)),
		result.spread(func(run Run) float64 { return float64(run.Tokens) }, func(n float64) string { return wording.Number(int64(n)) }),
		cost,
		result.spread(func(run Run) float64 { return run.Seconds }, seconds),
	}
}

// spread is the mean, followed by the least and the most if they differ.
func (result Result) spread(of func(Run) float64, format func(float64) string) string {
	least, most, sum := of(result.Runs[0]), 0.0, 0.0
	for _, run := range result.Runs {
		least, most, sum = min(least, of(run)), max(most, of(run)), sum+of(run)
	}
	mean := format(sum / float64(len(result.Runs)))
	if format(least) == format(most) {
		return mean
	}
	return fmt.Sprintf("%s (%s–%s)", mean, format(least), format(most))
}

func seconds(n float64) string { return wording.Duration(time.Duration(n * float64(time.Second))) }
