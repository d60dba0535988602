package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/agents"
)

// codeRejected is the code that the SDK gives to an error of its own transport.
const codeRejected = -32005

// tool is one of a server's tools. It outlives the connection that listed it.
type tool struct {
	server *Server
	// remote is the server's name for it.
	remote string
	spec   agents.ToolSpec
	// renamed holds the server's name for each argument that the model knows by another.
	renamed map[string]string
}

func (t *tool) Spec() agents.ToolSpec { return t.spec }

// Run sends the call at most once.
func (t *tool) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	arguments := map[string]json.RawMessage{}
	if len(call.Arguments) > 0 && (json.Unmarshal(call.Arguments, &arguments) != nil || arguments == nil) {
		return agents.Result{}, errors.New("the arguments are not a JSON object; call again with one")
	}
	for local, remote := range t.renamed {
		if value, given := arguments[local]; given {
			delete(arguments, local)
			arguments[remote] = value
		}
	}
	s := t.server
	c, err := s.acquire(ctx)
	if err != nil {
		return agents.Result{}, err
	}
	defer c.endCall()

	limited, done := mergeCancel(ctx, c.ctx)
	defer done()
	limited, cancel := context.WithTimeoutCause(limited, s.opts.Timeout, fmt.Errorf("no answer within %s", s.opts.Timeout))
	defer cancel()
	answer, err := bounded(limited, func() (*sdk.CallToolResult, error) {
		return c.session.CallTool(limited, &sdk.CallToolParams{Name: t.remote, Arguments: arguments})
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return agents.Result{}, ctx.Err()
	case err != nil:
		return agents.Result{}, errors.New(s.redact(t.describeFailure(c, err)))
	case answer.NeedsInput():
		return agents.Result{}, errors.New("the tool wants input from a person, which cannot be given here; go on without it")
	}
	result := resultOf(answer)
	if answer.IsError {
		return agents.Result{Attachments: result.Attachments}, errors.New("the tool failed: " + s.redact(result.Text))
	}
	return result, nil
}

// describeFailure tells the model what is known of a call that got no result, and has the connection checked.
func (t *tool) describeFailure(c *connection, err error) string {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code != codeRejected {
		c.check.raise() // The tool may be gone, or the session.
		return "the tool's server answered with an error: " + refusal.Message
	}
	t.server.suspend(c)
	if cause := context.Cause(c.ctx); cause != nil {
		err = cause
	}
	if errors.Is(err, io.EOF) {
		err = errClosed
	}
	advice := "try again, or go on without it"
	if t.spec.SideEffect {
		advice = "it may or may not have taken effect, so check before you repeat it"
	}
	return fmt.Sprintf("the call got no result (%v); %s", err, advice)
}
