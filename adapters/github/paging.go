package github

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"regexp"

	gh "github.com/google/go-github/v62/github"
)

var nextQuery = regexp.MustCompile(`<[^<>?]*\?([^<>]+)>;\s*rel="next"`)

// list yields a list's items, fetching pages as they are needed, and ends after an error.
//
// It takes the whole query of each Link, which may hold a cursor that the library has no option for.
// It keeps its own host and path, which are the right ones behind a proxy.
func list[T any](ctx context.Context, api *gh.Client, path string, query url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for next := "per_page=100&" + query.Encode(); next != ""; {
			items, following, err := page[T](ctx, api, path+"?"+next)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			next = following
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}

func page[T any](ctx context.Context, api *gh.Client, address string) (items []T, next string, err error) {
	items, resp, err := call[[]T](ctx, api, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	return items, nextOf(resp), nil
}

// nextOf returns the query of the next page, or "" on the last page.
func nextOf(resp *gh.Response) string {
	if match := nextQuery.FindStringSubmatch(resp.Header.Get("Link")); match != nil {
		return match[1]
	}
	return ""
}
