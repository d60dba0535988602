package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"github.com/greenroom/greenroom/migrations"
)

// errNewerSchema is the one mismatch that migrating cannot fix.
var errNewerSchema = errors.New("run a newer greenroom")

// oldestReadableSchema is the oldest version with every table that OpenReader's callers use. So trace
// opens the previous release's database as it is, also while that release still runs.
const oldestReadableSchema = 2

// olderSchemaError means that the database has yet to be migrated.
type olderSchemaError struct{ version, wanted int }

func (e *olderSchemaError) Error() string {
	return fmt.Sprintf("its schema is version %d, and this release needs %d: greenroom serve migrates it", e.version, e.wanted)
}

// migrate brings the schema up to date, a file at a time, for as long as held returns nil.
func migrate(ctx context.Context, d *dialect, held func(context.Context) error) error {
	var opened closers
	defer opened.close()
	pool, db, err := d.connect(ctx, migrating, &opened)
	if err != nil {
		return err
	}
	if err := checkSchema(ctx, d, db); err == nil || errors.Is(err, errNewerSchema) {
		return err
	}
	if d.goose == goose.DialectMySQL {
		// goose makes its table and the first row in two commits, and cannot resume if it stopped between them.
		err := db.WithContext(ctx).Exec(`INSERT INTO goose_db_version (version_id, is_applied)
			SELECT 0, TRUE FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM goose_db_version)`).Error
		if err != nil && !d.isMissing(err) {
			return fmt.Errorf("migrate: %w", err)
		}
	}
	files, err := fs.Sub(migrations.FS, d.folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(d.goose, pool, files, goose.WithDisableGlobalRegistry(true))
	for err == nil {
		if err = held(ctx); err == nil {
			_, err = provider.UpByOne(ctx)
		}
	}
	if errors.Is(err, goose.ErrNoNextVersion) {
		return nil
	}
	return fmt.Errorf("migrate: %w", err)
}

// checkSchema refuses a database whose schema is not this release's.
func checkSchema(ctx context.Context, d *dialect, db *gorm.DB) error {
	files, err := fs.ReadDir(migrations.FS, d.folder)
	if err != nil {
		return err
	}
	var version int
	if err := db.WithContext(ctx).Raw("SELECT COALESCE(MAX(version_id), 0) FROM goose_db_version").Scan(&version).Error; err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	switch {
	case version > len(files):
		return fmt.Errorf("its schema is version %d, and this release knows only up to %d: %w", version, len(files), errNewerSchema)
	case version < len(files):
		return &olderSchemaError{version, len(files)}
	default:
		return nil
	}
}
