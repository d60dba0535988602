package slack

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// timestamp is a message's id in its channel: ten digits of seconds, a point, and six more.
// Its width is fixed, so timestamps compare as strings.
type timestamp string

// zeroTimestamp comes before every message.
const zeroTimestamp timestamp = "0000000000.000000"

func timestampAt(t time.Time) timestamp {
	if t.Unix() <= 0 {
		return zeroTimestamp
	}
	return timestamp(fmt.Sprintf("%010d.%06d", t.Unix(), t.Nanosecond()/1000))
}

func (ts timestamp) time() time.Time {
	micros, _ := strconv.ParseInt(strings.Replace(string(ts), ".", "", 1), 10, 64)
	return time.UnixMicro(micros)
}
