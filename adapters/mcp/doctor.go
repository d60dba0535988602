package mcp

import (
	"context"
	"fmt"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose connects once, starting the program if there is one, lists the tools and calls none.
// It is for a Server that is not running.
func (s *Server) Diagnose(ctx context.Context, _ adapters.Requirements) []adapters.Finding {
	f := adapters.Finding{Subject: "MCP server " + s.opts.Name}
	c, err := s.connect(ctx)
	if err != nil {
		fix := "run its argv by hand; it inherits few variables, so list those that it needs under env"
		if s.opts.URL != "" {
			fix = "check its url and headers, and that it is running and speaks streamable HTTP or SSE"
		} else if advice := s.opts.Confinement.ReadAdvice(s.job(), err.Error()); advice != nil {
			fix = s.redact(advice.Error()) + "; if that does not help, " + fix
		}
		f.Err = &adapters.PermanentError{Cause: s.redact(err.Error()), Fix: fix}
		return []adapters.Finding{f}
	}
	_ = c.close(errClosed) // It gives back the reason that we gave.

	switch tools := s.Tools(); len(tools) {
	case 0:
		f.Err, f.Minor = &adapters.PermanentError{Cause: "it offers no tools", Fix: "check the server's own settings"}, true
	case 1:
		f.Detail = "offers " + tools[0].Spec().Name
	default:
		f.Detail = fmt.Sprintf("offers %s and %d more", tools[0].Spec().Name, len(tools)-1)
	}
	if f.Err == nil && s.opts.URL == "" {
		f.Detail += "; " + s.opts.Confinement.Describe()
		f.Err = s.opts.Confinement.ReadAdvice(s.job(), "")
		f.Minor = f.Err != nil // It is a guess.
	}
	return []adapters.Finding{f}
}
