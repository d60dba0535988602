package worker

import (
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/jobs"
)

const staleFileFix = "give the gateway and this worker the same venues file, and send each SIGHUP; " +
	"in argv and setup, write a ${VARIABLE} for what differs between machines"

// staleFileError says how the worker's venues file differs from the gateway's.
type staleFileError string

func (e staleFileError) Error() string {
	return "nothing ran, because the worker's venues file " + string(e) + "; only the operator can fix that"
}

func errNotConfigured(name string) error { return staleFileError("does not have " + name) }

// checkDefinitions refuses a job that would run another program than the gateway has declared.
func (s *Settings) checkDefinitions(c *jobs.Claim) error {
	if c.Tool != nil {
		switch own, declared := s.Config.AI.Tools.Commands[c.Tool.Name]; {
		case own.Fingerprint == c.Tool.Command:
		case !declared:
			return errNotConfigured("the command " + c.Tool.Name)
		default:
			return staleFileError("has another argv for " + c.Tool.Name + " than the gateway's")
		}
	}
	if s.Config.WorkspaceOf(config.VenueID(c.Owner.Venue), c.Owner.Direct).SetupFingerprint != c.Setup {
		return staleFileError("has another workspace.setup than the gateway's")
	}
	return nil
}
