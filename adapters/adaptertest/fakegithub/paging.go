package fakegithub

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

func (c *call) since() (time.Time, error) {
	if !c.URL.Query().Has("since") {
		return time.Time{}, nil
	}
	return time.Parse(time.RFC3339, c.URL.Query().Get("since"))
}

// positive reads a number from the query.
func (c *call) positive(name string, otherwise int) int {
	if n, err := strconv.Atoi(c.URL.Query().Get(name)); err == nil && n > 0 {
		return n
	}
	return otherwise
}

// page answers with the page of items that was asked for, and links the next one under listURL.
func page[T any](c *call, listURL string, items []T) reply {
	if c.failure.EmptyList {
		items = nil
	}
	size, number := min(c.positive("per_page", 30), 100), c.positive("page", 1)
	start, end := min((number-1)*size, len(items)), min(number*size, len(items))
	answer := ok(append([]T{}, items[start:end]...))
	if end < len(items) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(number+1))
		answer.header = http.Header{"Link": {fmt.Sprintf(`<%s?%s>; rel="next"`, listURL, query.Encode())}}
	}
	return answer
}
