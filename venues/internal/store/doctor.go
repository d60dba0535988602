package store

import (
	"context"
	"errors"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose checks whether a gateway could use the database at url. It takes no lock or lease, and
// migrates nothing.
func Diagnose(ctx context.Context, url string) adapters.Finding {
	d, err := dialectOf(url, settingsOf())
	if err != nil {
		return adapters.Finding{Subject: "URL", Err: &adapters.PermanentError{Cause: err.Error(), Fix: "fix the `database` URL"}}
	}
	detail, err := examine(ctx, d)
	return adapters.Finding{Subject: d.name, Detail: detail, Err: err}
}

func examine(ctx context.Context, d *dialect) (string, error) {
	var opened closers
	defer opened.close()
	_, db, err := d.connect(ctx, reading, &opened)
	connected := err == nil
	if connected {
		var versions int
		err = db.WithContext(ctx).Raw("SELECT COUNT(*) FROM goose_db_version").Scan(&versions).Error
	}
	switch {
	case err == nil:
	case d.isMissing(err) && (connected || d.file != ""):
		return "empty so far; the first start sets it up", nil
	case d.isMissing(err):
		return "", &adapters.PermanentError{Cause: "the server has no such database", Fix: "make it with CREATE DATABASE; the first start adds the tables"}
	case connected && postgresState(err) == postgresNoPrivilege:
		return "", &adapters.PermanentError{Cause: err.Error(), Fix: "give the gateway the role that owns its tables; with a worker's role, run greenroom doctor --worker"}
	case d.file != "":
		return "", &adapters.PermanentError{Cause: err.Error(), Fix: "set database to a SQLite file that this user may use, or to a new one"}
	default:
		return "", &adapters.PermanentError{Cause: err.Error(), Fix: "check the URL's host, user and password, and that the server is running"}
	}

	switch err := checkSchema(ctx, d, db); {
	case err == nil:
		return "its schema is up to date", nil
	case errors.Is(err, errNewerSchema):
		return "", &adapters.PermanentError{Cause: "a newer release has migrated it", Fix: errNewerSchema.Error()}
	default:
		return err.Error(), ctx.Err() // An older schema is not an error, and err says how to migrate it.
	}
}
