package fakeslack

import (
	"context"
	"net/url"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Call is a Web API call with a good token or, with the Method "upload" or "download", a
// transfer of a file's bytes.
type Call struct {
	Bot    adapters.UserID
	Method string
	Form   url.Values
}

// Failure is what goes wrong with one call. The zero Failure is success.
type Failure struct {
	chattest.Failure
	// Code, if set, is the error to answer with, doing nothing. With LoseAnswer, the call takes
	// effect first, as it may before "internal_error".
	Code string
	// Status and Body, if Status is set, are the answer, and nothing is done.
	Status int
	Body   string
}

// OnCall lets decide choose a failure for each call. With nil, all succeed.
func (s *Server) OnCall(decide func(Call) Failure) {
	defer s.write()()
	s.onCall = decide
}

// OnPost implements chattest.Platform. Sharing files is a post too.
func (s *Server) OnPost(decide func(chattest.Post) chattest.Failure) {
	defer s.write()()
	s.onPost = decide
}

// LimitPosts holds each app, from now on, to one post a second in a channel, after a burst of three.
func (s *Server) LimitPosts() {
	defer s.write()()
	s.limitPosts = true
}

// injectedFailure asks the test what is to go wrong, and waits out its delay. Like Slack, the Server goes on
// with a call whose client has gone.
func (s *Server) injectedFailure(call Call, post *chattest.Post) (f Failure) {
	s.mu.Lock()
	onCall, onPost := s.onCall, s.onPost
	s.mu.Unlock()
	if onCall != nil {
		f = onCall(call)
	}
	if f == (Failure{}) && onPost != nil && post != nil {
		f.Failure = onPost(*post)
	}
	s.write()() // A test may be awaiting what decide has counted.
	if f.Delay > 0 {
		f.Unavailable = !pause(s.ctx, f.Delay) || f.Unavailable
	}
	return f
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
