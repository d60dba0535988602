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
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try every token, permission, channel, model, tool and repository",
		Long: `Try every token, permission, channel, model, tool and repository, and say how to mend each.

It posts and writes nothing, and is safe beside a running gateway. It makes one small call to each
model, and starts each MCP server. It fails if any check does; a warning is no failure.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return wrongCall("--timeout must be more than zero")
			}
			cfg, err := global.load(options)
			if err != nil {
				return err
			}
			exams, err := examsFor(cfg)
			if err != nil {
				return err
			}
			ctx, c := command.Context(), chart{out: command.OutOrStdout(), redacted: global.redacted}
			for i, result := range startExams(ctx, exams, timeout) {
				if findings := <-result; ctx.Err() == nil { // A check that was interrupted has found nothing.
					c.add(exams[i].heading, findings)
				}
			}
			if ctx.Err() != nil {
				return errors.New("doctor was interrupted")
			}
			return c.conclude()
		},
	}
	command.Flags().DurationVar(&timeout, "timeout", time.Minute, "give each bot, model or server this `TIME` to answer")
	addModelFlag(command, &options)
	return command
}

// exam is the checks of one adapter.
type exam struct {
	heading string
	run     func(context.Context) []adapters.Finding
	// waits is set if it needs what the earlier exams find out.
	waits bool
}

// startExams runs the exams side by side, and returns where the findings of each will arrive.
func startExams(ctx context.Context, exams []exam, timeout time.Duration) []chan []adapters.Finding {
	late := &adapters.PermanentError{
		Cause: fmt.Sprintf("no answer within %s", timeout),
		Fix:   "check its address and the network, or allow more with --timeout",
	}
	results := make([]chan []adapters.Finding, len(exams))
	var done []chan struct{}
	for i, e := range exams {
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
				if ctx.Err() != nil && errors.Is(f.Fault, context.DeadlineExceeded) {
					findings[j].Fault = late
				}
			}
			results[i] <- findings
		}()
	}
	return results
}

// chart prints findings under their headings.
type chart struct {
	out      io.Writer
	redacted func(string) string

	heading                string
	passed, warned, failed int
}

func (c *chart) add(heading string, findings []adapters.Finding) {
	for _, f := range findings {
		if heading != c.heading {
			c.heading = heading
			fmt.Fprintln(c.out, c.line(heading))
		}
		text, cure := diagnose(f)
		verdict, count := "FAIL", &c.failed
		if f.Fault == nil {
			verdict, count = "ok", &c.passed
		} else if _, limited := errors.AsType[*adapters.RateLimitError](f.Fault); limited || f.Minor {
			verdict, count = "warn", &c.warned
		}
		*count++
		fmt.Fprintf(c.out, "  %-4s  %s\n", verdict, c.line(f.Subject+": "+text))
		if cure != "" {
			fmt.Fprintf(c.out, "        → %s\n", c.line(cure))
		}
	}
}

func diagnose(f adapters.Finding) (text, cure string) {
	if f.Fault == nil {
		return f.Detail, ""
	}
	if known, ok := errors.AsType[*adapters.PermanentError](f.Fault); ok {
		return known.Cause, known.Fix
	}
	if _, limited := errors.AsType[*adapters.RateLimitError](f.Fault); limited {
		return "not checked: " + f.Fault.Error(), "try again then"
	}
	return f.Fault.Error(), "check its address and the network, and try again"
}

// line makes what services and programs said safe to show: one line, with no secret and no control codes.
func (c *chart) line(text string) string {
	return strings.Join(strings.FieldsFunc(c.redacted(text), func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
}

func (c *chart) conclude() error {
	fmt.Fprintf(c.out, "\n%d ok, %d warned, %d failed.\n", c.passed, c.warned, c.failed)
	if c.failed > 0 {
		return errors.New("mend what failed, and run doctor again")
	}
	return nil
}
