package store

import (
	"cmp"
	"context"

	"gorm.io/gorm"
)

// rowsPerSweep is how many small rows one write deletes.
const rowsPerSweep = 64

// sweeper deletes some rows of a table, oldest first.
type sweeper[Row any, Age cmp.Ordered] struct {
	// rows selects the candidates. An index must order them by the column of their age, then by key.
	rows        *gorm.DB
	column, key string
	age         func(Row) Age
	// perWrite is how many rows one write deletes.
	perWrite int
	// keep, if set, reports whether a row stays. It runs outside any write.
	keep func(Row) bool
	// remove deletes a row, unless it has stopped being a candidate since it was read.
	remove func(*Tx, Row) (bool, error)
}

// run reads each row from before the cutoff once, and returns how many it deleted.
func (sw sweeper[Row, Age]) run(ctx context.Context, s *Store, cutoff Age) (removed int, err error) {
	// The next page starts at the age from, past the rows of that age that were kept.
	var from Age
	var kept int
	for {
		var page, expired []Row
		err := sw.rows.WithContext(ctx).Where(sw.column+" >= ? AND "+sw.column+" < ?", from, cutoff).
			Order(sw.column + ", " + sw.key).Offset(kept).Limit(sw.perWrite).Find(&page).Error
		if err != nil || len(page) == 0 {
			return removed, err
		}
		for _, row := range page {
			if age := sw.age(row); age != from {
				from, kept = age, 0
			}
			if sw.keep != nil && sw.keep(row) {
				kept++
			} else {
				expired = append(expired, row)
			}
		}
		count, err := sw.removeAll(ctx, s, expired)
		if err != nil {
			return removed, err
		}
		removed += count
	}
}

func (sw sweeper[Row, Age]) removeAll(ctx context.Context, s *Store, rows []Row) (count int, err error) {
	if len(rows) == 0 {
		return 0, nil
	}
	err = s.Write(ctx, func(tx *Tx) error {
		count = 0
		for _, row := range rows {
			if gone, err := sw.remove(tx, row); err != nil {
				return err
			} else if gone {
				count++
			}
		}
		return nil
	})
	return count, err
}

// remove runs a DELETE, and reports whether it found a row.
func (tx *Tx) remove(statement string, args ...any) (bool, error) {
	result := tx.db.Exec(statement, args...)
	return result.RowsAffected > 0, result.Error
}
