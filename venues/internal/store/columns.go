package store

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/adapters"
)

// one returns the first row of a query, or ErrNotFound.
func one[Row any](query *gorm.DB) (Row, error) {
	var row Row
	err := query.Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) || isInvalidText(err) {
		err = ErrNotFound
	}
	return row, err
}

// atLocation limits a query to the rows of one location.
func atLocation(l adapters.Location) func(*gorm.DB) *gorm.DB {
	return func(db *gorm.DB) *gorm.DB {
		return db.Where("platform = ? AND scene = ? AND thread = ?", l.Platform, l.Scene, l.Thread)
	}
}

// jsonColumn is a column that holds a value as JSON bytes, which every database keeps unchanged.
type jsonColumn[T any] struct {
	value T
}

func (jsonColumn[T]) GormDataType() string { return "bytes" }

func (d jsonColumn[T]) Value() (driver.Value, error) { return json.Marshal(d.value) }

func (d *jsonColumn[T]) Scan(column any) error {
	data, ok := column.([]byte)
	if !ok {
		return fmt.Errorf("a column holds %T in place of bytes", column)
	}
	return json.Unmarshal(data, &d.value)
}

// hasText is the condition that a jsonColumn of a string holds more than its quotes.
func hasText(column string) string { return "LENGTH(" + column + ") > 2" }

// millis is a time as it is stored. The zero time is 0.
type millis int64

func millisOf(t time.Time) millis {
	if t.IsZero() {
		return 0
	}
	return millis(t.UnixMilli())
}

func (m millis) time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

func mapped[From, To any](rows []From, convert func(From) To) []To {
	out := make([]To, len(rows))
	for i, row := range rows {
		out[i] = convert(row)
	}
	return out
}

// notNil keeps empty bytes from being stored as NULL.
func notNil(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}

// partBytes is the most of a long value that one row holds.
const partBytes = 128 << 10

// partsOf splits a value into parts, one for each row. An empty value has one part.
func partsOf(data []byte) [][]byte {
	if len(data) == 0 {
		return [][]byte{notNil(data)}
	}
	return slices.Collect(slices.Chunk(data, partBytes))
}
