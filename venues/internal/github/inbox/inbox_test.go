package inbox

import (
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/config"
)

func TestAStepThatKeepsFailingBecomesAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		in := New(Options{GitHub: config.GitHub{PollInterval: time.Second}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		for range 6 {
			in.try(t.Context(), "list", func() error { return errors.New("502") })
			time.Sleep(maxDelayPolls * time.Second)
		}
		if got := strings.Join(regexp.MustCompile(`WARN|ERROR`).FindAllString(log.String(), -1), " "); got != "WARN WARN WARN WARN WARN ERROR" {
			t.Errorf("the log has %s", got)
		}
	})
}
