package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/usage"
)

// UsageQueryOf reads what a request wants reported.
func UsageQueryOf(r *http.Request) (usage.Query, error) {
	get := r.URL.Query().Get
	q, err := usage.ParseQuery(get("since"), get("until"), get("by"), get("venue"), time.Now())
	if err != nil {
		err = refuse(http.StatusBadRequest, "%v", err)
	}
	return q, err
}

func (a *API) showUsage(w http.ResponseWriter, r *http.Request) error {
	q, err := UsageQueryOf(r)
	if err != nil {
		return err
	}
	report, err := usage.Read(r.Context(), &a.Store.Reader, q)
	switch format := strings.ToLower(r.URL.Query().Get("format")); {
	case err != nil:
		return err
	case format == "csv":
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="usage-by-`+string(q.By)+`.csv"`)
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write([]byte("\ufeff")) // Without it, Excel misreads names that are not ASCII.
		_ = report.WriteCSV(w)           // It fails only if the caller has gone.
	case format == "" || format == "json":
		Reply(w, http.StatusOK, report)
	default:
		return refuse(http.StatusBadRequest, "format must be json or csv, not %.40q", format)
	}
	return nil
}

// giveFeedback replaces a person's rating, or with "none" removes it.
func (a *API) giveFeedback(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		User   adapters.UserID `json:"user"`
		Rating store.Rating    `json:"rating"`
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&body)
	switch user := string(body.User); {
	case err != nil || body.Rating != store.Up && body.Rating != store.Down && body.Rating != "none":
		return refuse(http.StatusBadRequest, `the body must be a JSON object with "user", and a "rating" of up, down or none`)
	case strings.TrimSpace(user) == "" || len(user) > maxIDBytes || strings.ContainsFunc(user, unicode.IsControl):
		return refuse(http.StatusBadRequest, `"user" must be 1 to %d bytes, with no control characters`, maxIDBytes)
	}
	e, err := a.match(r)
	if err != nil {
		return err
	}
	err = a.Store.Write(r.Context(), func(tx *store.Tx) error {
		if body.Rating == "none" {
			return errors.Join(tx.Unrate(e.ID, body.User, store.Up), tx.Unrate(e.ID, body.User, store.Down))
		}
		return tx.Rate(e.ID, body.User, body.Rating)
	})
	if err != nil {
		return err
	}
	a.Engine.Stepped.Notify("")
	ratings, err := a.Store.Ratings(r.Context(), e.ID)
	if err == nil {
		Reply(w, http.StatusOK, ratings[e.ID].Count())
	}
	return err
}
