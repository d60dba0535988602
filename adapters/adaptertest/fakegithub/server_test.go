package fakegithub_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/github"
)

const repo = "acme/shop"

func TestAwaitWakesOnAChangeAndEndsWithItsContext(t *testing.T) {
	s := fakegithub.New(t)
	s.AddRepo(fakegithub.Repo{Name: repo})
	err := s.Await(t.Context(), func() bool {
		if len(s.Issues(repo)) > 0 {
			return true
		}
		go s.AddIssue(repo, fakegithub.Issue{Author: "ada"})
		return false
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Await(ctx, func() bool { return false }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAListCanLookEmptyOnce(t *testing.T) {
	s := fakegithub.New(t)
	s.AddUser(fakegithub.User{Login: "ada", Token: "t"})
	s.AddRepo(fakegithub.Repo{Name: repo, Public: true})
	s.AddIssue(repo, fakegithub.Issue{Author: "ada", Body: "key"})
	s.SetFailures(fakegithub.Once(http.MethodGet, fakegithub.Failure{EmptyList: true}))
	tracker, err := github.New(github.Options{Token: "t", APIURL: s.URL})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{false, true} {
		if _, found, err := tracker.FindIssue(t.Context(), repo, "key", time.Time{}); err != nil || found != want {
			t.Errorf("found = %t, %v; want %t", found, err, want)
		}
	}
}
