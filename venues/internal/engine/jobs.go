package engine

import "github.com/greenroom/greenroom/venues/internal/store"

// storeJobs is where a step's calls for workers are enqueued. There are none yet.
func (st *step) storeJobs(*store.Tx) error { return nil }
