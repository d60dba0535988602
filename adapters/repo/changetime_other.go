//go:build !linux

package repo

import (
	"io/fs"
	"time"
)

// changeTime is unknown here, so each snapshot reads every file.
func changeTime(fs.FileInfo) time.Time { return time.Time{} }
