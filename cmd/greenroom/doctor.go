package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
)

func newDoctor(global *globals) *cobra.Command {
	var options config.Options
	var timeout time.Duration
	var forWorker bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Test every token, permission, channel, model, tool and repository",
		Long: `Test every token, permission, channel, model, tool and repository, and say how to fix each problem.

It posts and changes nothing, and is safe while a gateway runs. It makes one small call to each
model, and starts each MCP server. It fails if any check does; warnings do not count.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return usageError("--timeout must be more than zero")
			}
			load, list := func(file string) (*config.Config, error) { return config.Load(file, options) }, listChecks
			if forWorker {
				load, list = config.LoadWorker, listWorkerChecks
			}
			cfg, err := global.loadWith(global.file, load)
			if err != nil {
				return err
			}
			checks, err := list(cfg, timeout)
			if err != nil {
				return err
			}
			ctx, c := command.Context(), report{out: command.OutOrStdout(), redacted: global.redacted}
			for i, result := range startChecks(ctx, checks, timeout) {
				if findings := <-result; ctx.Err() == nil { // A check that was interrupted has found nothing.
					c.add(checks[i].heading, findings)
				}
			}
			if ctx.Err() != nil {
				return errors.New("doctor was interrupted")
			}
			return c.summarize()
		},
	}
	command.Flags().DurationVar(&timeout, "timeout", time.Minute, "give each bot, model or server this `TIME` to answer")
	command.Flags().BoolVar(&forWorker, "worker", false, "test only what greenroom worker needs on this machine")
	addModelFlag(command, &options)
	command.MarkFlagsMutuallyExclusive("worker", "model")
	return command
}

// check is one unit of doctor's work, usually one adapter's.
type check struct {
	heading string
	run     func(context.Context) []adapters.Finding
	// waits is set if it must run after the earlier checks.
	waits bool
}

// startChecks runs the checks concurrently, and returns a channel for the findings of each.
func startChecks(ctx context.Context, checks []check, timeout time.Duration) []chan []adapters.Finding {
	timedOut := &adapters.PermanentError{
		Cause: fmt.Sprintf("no answer within %s", timeout),
		Fix:   "check its address and the network, or allow more with --timeout",
	}
	results := make([]chan []adapters.Finding, len(checks))
	var done []chan struct{}
	for i, e := range checks {
		results[i] = make(chan []adapters.Finding, 1)
		earlier, own := done, make(chan struct{})
		done = append(done, own)
		go func() {
			defer close(own)
			if e.waits {
				for _, other := range earlier {
					<-other
				}
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			findings := e.run(ctx)
			for j, f := range findings {
				if ctx.Err() != nil && errors.Is(f.Err, context.DeadlineExceeded) {
					findings[j].Err = timedOut
				}
			}
			results[i] <- findings
		}()
	}
	return results
}

// report prints findings under their headings.
type report struct {
	out      io.Writer
	redacted func(string) string

	heading                string
	passed, warned, failed int
}

func (c *report) add(heading string, findings []adapters.Finding) {
	for _, f := range findings {
		if heading != c.heading {
			c.heading = heading
			fmt.Fprintln(c.out, c.line(heading))
		}
		text, fix := diagnose(f)
		verdict, count := "FAIL", &c.failed
		if f.Err == nil {
			verdict, count = "ok", &c.passed
		} else if _, limited := errors.AsType[*adapters.RateLimitError](f.Err); limited || f.Minor {
			verdict, count = "warn", &c.warned
		}
		*count++
		fmt.Fprintf(c.out, "  %-4s  %s\n", verdict, c.line(f.Subject+": "+text))
		if fix != "" {
			fmt.Fprintf(c.out, "        → %s\n", c.line(fix))
		}
	}
}

func diagnose(f adapters.Finding) (text, fix string) {
	if f.Err == nil {
		return f.Detail, ""
	}
	if known, ok := errors.AsType[*adapters.PermanentError](f.Err); ok {
		return known.Cause, known.Fix
	}
	if _, limited := errors.AsType[*adapters.RateLimitError](f.Err); limited {
		return "not checked: " + f.Err.Error(), "try again then"
	}
	return f.Err.Error(), "check its address and the network, and try again"
}

// line makes text from services and programs safe to print: one line, with no secret and no control codes.
func (c *report) line(text string) string {
	return strings.Join(strings.FieldsFunc(c.redacted(text), func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
}

func (c *report) summarize() error {
	fmt.Fprintf(c.out, "\n%d ok, %d warned, %d failed.\n", c.passed, c.warned, c.failed)
	if c.failed > 0 {
		return errors.New("fix what failed, and run doctor again")
	}
	return nil
}
