package store

import "github.com/greenroom/greenroom/adapters"

// EraseNameInTotals leaves a person's totals under their id alone, in some venues or, if none is named, in all.
func (tx *Tx) EraseNameInTotals(person adapters.UserID, venues ...string) error {
	query := tx.db.Table("usage_totals").Where("day >= '' AND user_id = ?", person)
	if len(venues) > 0 {
		query = query.Where("venue IN ?", venues)
	}
	return query.Update("name", jsonColumn[string]{}).Error
}
