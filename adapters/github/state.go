package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
)

// SetState never reopens an issue, nor changes the reason for which someone has closed it.
func (t *tracker) SetState(ctx context.Context, issue adapters.Issue, state adapters.IssueState) error {
	at, err := locationOf(issue.Repo, issue.Number)
	if err != nil {
		return err
	}
	current, at, err := t.locate(ctx, at)
	if err != nil {
		return t.explain("read "+at.String(), err)
	}
	// An account that may not label can still close the issues that it opened.
	labelErr := t.relabel(ctx, at, current.Labels, state.Label)
	if _, permanent := errors.AsType[*adapters.PermanentError](labelErr); labelErr != nil && !permanent {
		return labelErr
	}
	if state.Close != "" && current.State != "closed" {
		request := &gh.IssueRequest{State: new("closed"), StateReason: new(string(state.Close))}
		if _, _, err := call[unused](ctx, t.api, http.MethodPatch, at.issuePath(), request); err != nil {
			return t.explain("close "+at.String(), err)
		}
	}
	return labelErr
}

// relabel adds and removes single labels, since writing the whole set would lose any that someone
// adds meanwhile. It adds first, so that the issue never looks unclaimed.
func (t *tracker) relabel(ctx context.Context, at location, labels []labelJSON, want string) (err error) {
	if want != "" && !hasLabel(labels, want) {
		labels, err = t.addLabel(ctx, at, want)
		if err != nil {
			return t.explain(fmt.Sprintf("label %s as %s", at, want), err)
		}
		if !hasLabel(labels, want) {
			return &adapters.PermanentError{Cause: fmt.Sprintf("GitHub dropped the label %s of %s", want, at), Fix: fixAccess}
		}
	}
	triaged := (want == envelope.LabelDone || want == envelope.LabelReady) && hasLabel(labels, envelope.LabelPlatformRequest)
	for _, label := range labels {
		name, lower := label.Name, strings.ToLower(label.Name)
		outdated := strings.HasPrefix(lower, envelope.StateLabelPrefix) || triaged && lower == envelope.LabelFormNeedsTriage
		if !outdated || strings.EqualFold(name, want) {
			continue
		}
		// A 404 means that someone else has already removed it.
		_, _, err := call[unused](ctx, t.api, http.MethodDelete, at.issuePath()+"/labels/"+url.PathEscape(name), nil)
		if err != nil && statusOf(err) != http.StatusNotFound {
			return t.explain(fmt.Sprintf("remove the label %s from %s", name, at), err)
		}
	}
	return nil
}

// addLabel returns the labels that the issue then has.
func (t *tracker) addLabel(ctx context.Context, at location, name string) (labels []labelJSON, err error) {
	labels, _, err = call[[]labelJSON](ctx, t.api, http.MethodPost, at.issuePath()+"/labels", &gh.IssueRequest{Labels: &[]string{name}})
	return labels, err
}

func hasLabel(labels []labelJSON, name string) bool {
	return slices.ContainsFunc(labels, func(label labelJSON) bool { return strings.EqualFold(label.Name, name) })
}
