package mcp

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/internal/child"
)

// stderrTailBytes is how much of a dead program's standard error reaches the log.
const stderrTailBytes = 2 << 10

// overStdio starts the server's program, which lives as long as c.
func (s *Server) overStdio(c *connection) (sdk.Transport, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	answers, stdout, err := os.Pipe()
	if err != nil {
		stdin.Close()
		requests.Close()
		return nil, err
	}
	context.AfterFunc(c.ctx, func() {
		requests.Close()
		answers.Close()
	})

	ended := make(chan error, 1)
	go func() {
		job := s.job()
		job.Stdin, job.Stdout = stdin, stdout
		ended <- s.exitError(s.opts.Confinement.Run(c.ctx, job))
		select {
		case <-c.ctx.Done():
		case <-time.After(child.Linger):
			c.fail(errClosed)
		}
	}()
	c.release = func() error { return <-ended }
	return &sdk.IOTransport{Reader: newLimitedReader(c, answers, newLineLimit()), Writer: requests, MaxLineLength: sdkMessageBytes}, nil
}

func (s *Server) job() confine.Job {
	return confine.Job{Program: child.Program{Argv: s.opts.Argv, Dir: s.opts.Dir, Env: s.opts.Env}, Name: "mcp " + s.opts.Name}
}

func (s *Server) exitError(exit child.Exit, err error) error {
	if err != nil {
		return fmt.Errorf("its program could not start: %w", err)
	}
	output := strings.TrimSpace(s.redact(exit.Output)) // Before the cut, which could split a secret.
	if output == "" {
		return fmt.Errorf("its program ended (%s)", exit.Status)
	}
	return fmt.Errorf("its program ended (%s), having said: %s", exit.Status, output[max(0, len(output)-stderrTailBytes):])
}
