package store

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/migrations"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

func TestReadingBesideAGateway(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		ctx := t.Context()
		is(t, errorOf(OpenReader(ctx, url)), ErrNotFound)
		s := open(t, strings.Replace(url, "postgres:", "postgresql:", 1))
		s.write(addToken)

		r := must(OpenReader(ctx, url))
		defer r.Close()
		seen := func() int64 { return tokensUsed(ctx, r.MonthUsage, noon, "venue", "ann").Person }
		var during int64
		s.write(func(tx *Tx) error { err := addToken(tx); during = seen(); return err })
		equal(t, during, 1)
		equal(t, seen(), 2)
		check(t, errors.Join(s.Healthy(ctx), s.Held(ctx), s.Close(), r.Ping(ctx)))
		equal(t, seen(), 2)
	})
}

func TestANewerSchemaIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		s.sql("INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, TRUE)")
		errorContains(t, errorOf(OpenReader(t.Context(), s.url)), "version 99")
		if s.lease != nil {
			errorContains(t, errorOf(Open(t.Context(), s.url)), "run a newer greenroom") // With no standing by.
		}
		check(t, s.Close())
		errorContains(t, errorOf(Open(t.Context(), s.url)), "run a newer greenroom")

		s.sql("DELETE FROM goose_db_version WHERE version_id = 99")
		open(t, s.url)
	})
}

func TestASQLiteFileIsLockedToOneGateway(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "what? 100% #1.db")
	s := open(t, "sqlite:"+path)
	is(t, errorOf(Open(t.Context(), path)), ErrInUse)
	must(os.Stat(path))

	link := filepath.Join(t.TempDir(), "link.db")
	check(t, os.Symlink(path, link))
	is(t, errorOf(Open(t.Context(), "sqlite:"+link)), ErrInUse)
	if isClosed(s.Lost()) {
		t.Fatal("the file was lost")
	}
}

func TestEachDialectHasEachMigration(t *testing.T) {
	names := func(folder string) []string {
		return mapped(must(fs.ReadDir(migrations.FS, folder)), fs.DirEntry.Name)
	}
	equal(t, names("postgres"), names("sqlite"))
	equal(t, names("mysql"), names("sqlite"))
}

func TestAnInterruptedMigrationResumes(t *testing.T) {
	eachServer(t, func(t *testing.T, url string) {
		p := newProxy(t, url)
		cuts := []string{"INSERT INTO goose_db_version (version_id, is_applied) VALUES", "boards (", "blob_owners ("}
		for _, statement := range cuts {
			p.on(statement, func(*link) { p.down() })
			errorContains(t, errorOf(Open(t.Context(), p.url)), "migrate")
			p.up()
			testStore{t: t, url: url}.sql("UPDATE lease SET expires_at = 0")
		}
		s := open(t, url)
		s.write(func(tx *Tx) error {
			return errors.Join(tx.AddEngagement(Engagement{ID: "e"}, nil), tx.releaseBlobs("o"))
		})
	})
}

func TestNoErrorContainsThePassword(t *testing.T) {
	wantError := func(t *testing.T, location, want string) {
		t.Helper()
		for _, err := range []error{errorOf(Open(t.Context(), location)), errorOf(OpenReader(t.Context(), location))} {
			errorContains(t, err, want)
			if strings.Contains(err.Error(), "hunter") {
				t.Errorf("the password is in %q", err)
			}
		}
	}
	eachServer(t, func(t *testing.T, location string) {
		p := newProxy(t, location)
		u := must(url.Parse(p.url))
		at := func(password string) string { return u.Scheme + "://ann:" + password + "@" + u.Host + u.Path }
		for _, password := range []string{"hunter%zz", "hunter/2", "2/hunter", "2?hunter", "2#hunter"} {
			wantError(t, at(password), "percent-encoded")
		}
		wantError(t, strings.Replace(at("hunter2"), "//", "", 1), "malformed")
		wantError(t, "oracle"+at("hunter2"), "must start with")
		wantError(t, at("hunter2")+"?sslmode=wrong&password=hunter2", "the URL of "+nameOf(u))
		wantError(t, at("hunter2"), "ann")
		wantError(t, at("2@hunter"), "ann")
		p.down()
		wantError(t, at("hunter2"), u.Host)
	})
}

func TestANewSQLiteFileIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	path := filepath.Join(t.TempDir(), "greenroom.db")
	s, err := Open(t.Context(), "sqlite:"+path)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, file := range []string{path, path + "-wal"} {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}
