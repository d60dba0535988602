package acp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// startTimeout bounds the first answer, unless IdleTimeout is shorter.
	startTimeout = time.Minute
	// cancelGrace is how long a cancelled prompt has to end.
	cancelGrace = 2 * time.Second
	// authRequired is the protocol's error code.
	authRequired = -32000
)

// deniedNotice is for a program that ends its turn when a permission is denied, as Codex does.
const deniedNotice = "That permission was not given. Do not try it again. Go on without it, and say so in your reply."

// refusal is an error with which the program answered.
type refusal struct{ *sdk.RequestError }

func (r refusal) Error() string {
	if r.Code == authRequired {
		return "its program is not logged in"
	}
	var data struct{ Details, Message string }
	_ = json.Unmarshal(r.Data, &data) // Any other shape adds nothing.
	if detail := data.Details + data.Message; detail != "" {
		return "its program failed: " + detail
	}
	return "its program failed: " + r.Message
}

func explain(err error) error {
	if e, ok := errors.AsType[*sdk.RequestError](err); ok {
		return refusal{e}
	}
	return err
}

// whileAlive returns a context that also ends with the program's first fault.
func (p *process) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(p.alive, cancel)
	return ctx, cancel
}

func (p *process) initialize(ctx context.Context) (sdk.InitializeResponse, error) {
	slow := time.AfterFunc(startTimeout, func() { p.fail(fmt.Errorf("its program did not answer within %s of its start", startTimeout)) })
	defer slow.Stop()
	hello, err := p.conn.Initialize(ctx, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "greenroom", Version: "1"},
	})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return hello, fmt.Errorf("its program speaks version %d of the Agent Client Protocol, and the gateway version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	return hello, explain(err)
}

// openSession loads the run's session if the program still has it, and otherwise starts one.
func (p *process) openSession(ctx context.Context, can sdk.AgentCapabilities) (id sdk.SessionId, loaded bool, err error) {
	servers := []sdk.McpServer{}
	if can.McpCapabilities.Http {
		servers = append(servers, sdk.McpServer{Http: &sdk.McpServerHttpInline{
			Type: "http", Name: serverName, Url: p.server.url() + toolsPath,
			Headers: []sdk.HttpHeader{{Name: "Authorization", Value: "Bearer " + p.server.token}},
		}})
	}
	switch id = sdk.SessionId(p.run.Session); {
	case id == "":
	case can.SessionCapabilities.Resume != nil:
		_, err = p.conn.ResumeSession(ctx, sdk.ResumeSessionRequest{SessionId: id, Cwd: p.dir, McpServers: servers})
		loaded = err == nil
	case can.LoadSession:
		_, err = p.conn.LoadSession(ctx, sdk.LoadSessionRequest{SessionId: id, Cwd: p.dir, McpServers: servers})
		loaded = err == nil
	}
	if loaded {
		return id, true, nil
	}
	if err != nil && ctx.Err() == nil {
		p.opts.Logger.Info("a coding agent's session could not be loaded, so it starts a new one", "model", p.opts.Name, "error", p.opts.Mask.Text(explain(err).Error()))
	}
	created, err := p.conn.NewSession(ctx, sdk.NewSessionRequest{Cwd: p.dir, McpServers: servers})
	return created.SessionId, false, explain(err)
}

// converse gives the program its prompt, and returns when that has ended.
func (p *process) converse(ctx context.Context) (truncated bool, err error) {
	ctx, cancel := p.whileAlive(ctx)
	defer cancel()
	hello, err := p.initialize(ctx)
	if err != nil {
		return false, err
	}
	session, loaded, err := p.openSession(ctx, hello.AgentCapabilities)
	if err != nil {
		return false, err
	}
	message, err := p.client.supervisor.Begin(ctx, string(session), loaded)
	if err != nil {
		return false, err
	}
	prompt := []sdk.ContentBlock{sdk.TextBlock(message.Text)}
	for _, image := range message.Images {
		if hello.AgentCapabilities.PromptCapabilities.Image && len(image.Data) > 0 {
			prompt = append(prompt, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}

	// The SDK would return at once, and the program must have time to note the cancellation in its session.
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelGrace, func() { p.fail(context.Canceled) })
		_ = p.conn.Cancel(p.alive, sdk.CancelNotification{SessionId: session}) // It is ended anyway.
		p.client.close()
	})()
	p.client.begin(session)
	response, err := p.conn.Prompt(p.alive, sdk.PromptRequest{SessionId: session, Prompt: prompt})
	for err == nil && ctx.Err() == nil && response.StopReason == sdk.StopReasonCancelled && p.client.denied.Swap(false) {
		response, err = p.conn.Prompt(p.alive, sdk.PromptRequest{SessionId: session, Prompt: []sdk.ContentBlock{sdk.TextBlock(deniedNotice)}})
	}
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case err != nil:
		return false, explain(err)
	case response.StopReason == sdk.StopReasonRefusal:
		return false, errors.New("its model refused to go on")
	}
	return response.StopReason == sdk.StopReasonMaxTokens || response.StopReason == sdk.StopReasonMaxTurnRequests, nil
}
