package delivery

import (
	"fmt"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// trouble is an endpoint that cannot post in a scene.
type trouble struct {
	scene    adapters.Location
	endpoint string
}

func (d *attempt) trouble() trouble {
	return trouble{adapters.Location{Platform: d.part.Route.Platform, Scene: d.part.Route.Scene}, d.part.Record.Endpoint}
}

func (d *attempt) canRelay() bool {
	return d.part.Refusal == "" && d.part.Route.Bot == "" && d.part.Record.Endpoint != d.part.Route.EntryEndpoint
}

// relay hands the part to the entry's endpoint.
func (d *attempt) relay(refusal error) error {
	d.Logger.Warn("an endpoint cannot post, so the entry's speaks for it",
		"endpoint", d.part.Record.Endpoint, "line", d.item.Queue, "engagement", d.item.Engagement, "error", refusal)
	d.part.Refusal, d.item.State = refusal.Error(), store.Waiting
	return d.save(refusal)
}

// confirmRelayed is confirm for a part that the entry's endpoint has carried. Only now is it sure
// that the trouble is the member's alone, so now the entry explains it, once for a scene.
func (d *attempt) confirmRelayed(posted store.Message) error {
	if _, told := d.explained.LoadOrStore(d.trouble(), true); told {
		return d.confirm(posted, Batch{})
	}
	route := d.part.Route
	text := fmt.Sprintf("The bot of %s cannot post here, so I pass its words on. (%s)", d.part.Record.Agent, wording.Plain(d.part.Refusal))
	notice, err := d.Pack(time.Now(), Post{
		Cause: "relay/" + d.item.Key, Route: route,
		Content: store.Content{Text: text, Agent: route.Entry, Endpoint: route.EntryEndpoint, OutsideHistory: true},
	})
	if err == nil {
		err = d.confirm(posted, notice)
	}
	if err != nil {
		d.explained.Delete(d.trouble())
	}
	return err
}
