package delivery

import (
	"fmt"
	"time"

	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// trouble is an endpoint that cannot post in a scene.
type trouble struct {
	scene    store.Place
	endpoint string
}

func (d *attempt) trouble() trouble {
	return trouble{store.Place{Platform: d.part.Route.Platform, Scene: d.part.Route.Scene}, d.part.Record.Endpoint}
}

func (d *attempt) canRelay() bool {
	return d.part.Refusal == "" && d.part.Route.Bot == "" && d.part.Record.Endpoint != d.part.Route.EntryEndpoint
}

// relay hands the part to the entry's endpoint.
func (d *attempt) relay(refusal error) error {
	d.Logger.Warn("an endpoint cannot post, so the entry's speaks for it",
		"endpoint", d.part.Record.Endpoint, "line", d.parcel.Line, "engagement", d.parcel.Engagement, "error", refusal)
	d.part.Refusal, d.parcel.State = refusal.Error(), store.Waiting
	return d.save(refusal)
}

// confirmRelayed is confirm for a part that the entry's endpoint has carried. Only now is it sure
// that the trouble is the member's alone, so now the entry explains it, once for a scene.
func (d *attempt) confirmRelayed(posted store.Message) error {
	if _, told := d.explained.LoadOrStore(d.trouble(), true); told {
		return d.confirm(posted, Shipment{})
	}
	route := d.part.Route
	text := fmt.Sprintf("The bot of %s cannot post here, so I pass its words on. (%s)", d.part.Record.Agent, wording.Plain(d.part.Refusal))
	notice, err := d.Pack(time.Now(), Post{
		Cause: "relay/" + d.parcel.Key, Route: route,
		Content: store.Content{Text: text, Agent: route.Entry, Endpoint: route.EntryEndpoint, Aside: true},
	})
	if err == nil {
		err = d.confirm(posted, notice)
	}
	if err != nil {
		d.explained.Delete(d.trouble())
	}
	return err
}
