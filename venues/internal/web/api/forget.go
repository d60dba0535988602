package api

import (
	"encoding/json"
	"net/http"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/forget"
)

// forget answers once the person has been erased. If the caller leaves, the gateway finishes by itself.
func (a *API) forget(w http.ResponseWriter, r *http.Request) error {
	var asked struct{ Person, Platform, Database string }
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if body.DisallowUnknownFields(); body.Decode(&asked) != nil {
		return refuse(http.StatusBadRequest, `the body must be a JSON object with "person" and, if need be, "platform"`)
	}
	if asked.Database != "" && asked.Database != a.Engine.Settings().DatabaseID() {
		return refuse(http.StatusConflict, "this gateway serves another database, so nothing was erased")
	}
	if err := forget.Check(asked.Platform, asked.Person); err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	report, err := a.Forgetter.Forget(r.Context(), asked.Platform, adapters.UserID(asked.Person))
	if err != nil {
		a.Logger.Error("a person could not be forgotten yet", "error", err)
		return refuse(http.StatusServiceUnavailable, "not all could be erased, and the gateway's log says why; try again")
	}
	Reply(w, http.StatusOK, report)
	return nil
}
