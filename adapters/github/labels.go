package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/greenroom/greenroom/adapters"
)

func (t *tracker) Labels(ctx context.Context, repo adapters.Repo) (names []string, err error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return nil, err
	}
	for label, err := range list[labelJSON](ctx, t.api, at.repoPath()+"/labels", nil) {
		if err != nil {
			return nil, t.explain("list the labels of "+string(repo), err)
		}
		names = append(names, label.Name)
	}
	return names, nil
}

func (t *tracker) CreateLabel(ctx context.Context, repo adapters.Repo, label adapters.Label) error {
	at, err := locationOf(repo, 0)
	if err != nil {
		return err
	}
	request := &gh.Label{Name: &label.Name, Color: &label.Color, Description: &label.Description}
	_, _, err = call[unused](ctx, t.api, http.MethodPost, at.repoPath()+"/labels", request)
	if statusOf(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "already_exists") {
		return nil
	}
	return t.explain(fmt.Sprintf("create the label %s in %s", label.Name, repo), err)
}

func (t *tracker) AddLabel(ctx context.Context, issue adapters.Issue, name string) error {
	return t.onIssue(ctx, issue, "label %s as "+name, func(at location) error {
		_, err := t.addLabel(ctx, at, name)
		return err
	})
}
