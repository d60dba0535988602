package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// crashRoom is a venue. It has no community if it is the sandbox.
type crashRoom struct {
	community *rig.Community
	scene     adapters.SceneID
	replyIn   string
}

// crashRequest is one person's request. Each has a person of its own, so that none joins another.
type crashRequest struct {
	crashRoom
	person adapters.UserID
	id     adapters.MessageID
	// home is where it should be answered.
	home     adapters.Location
	answered bool
	// clickedAt is when its person last clicked an answer. They do so again until the buttons are gone.
	clickedAt time.Time
	answer    adapters.MessageID
	// text is the request as last edited. answerDeleted is set once the answer has been.
	text          string
	answerDeleted bool
}

// crashPeople talk in a trial's rooms, and see what is posted there.
type crashPeople struct {
	t           *testing.T
	dice        *crashRandom
	communities []*rig.Community
	rooms       []crashRoom
	requests    []*crashRequest

	// unacknowledged holds the sandbox's messages that have had no 202.
	unacknowledged []rig.Input
	// changes holds the method, the path and the body of each edit and deletion there that has had no 204.
	changes      [][3]string
	sandboxPosts []chattest.Post
	cursor       int64
}

func newCrashPeople(t *testing.T, dice *crashRandom, trial int) *crashPeople {
	p := &crashPeople{t: t, dice: dice, rooms: []crashRoom{{scene: rig.Room}}}
	for i, platform := range []string{"discord", "slack"} {
		c := rig.NewCommunity(t, rig.Setup{Platform: platform, Personas: trial%2 == i})
		p.communities = append(p.communities, c)
		p.rooms = append(p.rooms, crashRoom{c, c.Channel.Scene, "channel"}, crashRoom{c, c.AddChannel("threads"), "thread"})
	}
	return p
}

// endpointsApart names a community's endpoints for its platform, so that it can share a file with others.
func endpointsApart(c *rig.Community, yaml string) string {
	return strings.ReplaceAll(yaml, "-bot", "-"+c.Setup.Platform)
}

func (p *crashPeople) yaml() (endpoints, venues string) {
	endpoints = "endpoints:\n"
	for _, c := range p.communities {
		endpoints += endpointsApart(c, strings.TrimPrefix(c.EndpointsYAML(), "endpoints:\n"))
	}
	venues = "  venues:\n    - {id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: planner}, {agent: builder}, {agent: reviewer}]}\n"
	for _, room := range p.rooms[1:] {
		c := room.community
		venues += endpointsApart(c, c.VenueYAML(c.Setup.Platform+"-"+room.replyIn, room.scene, "replyIn: "+room.replyIn, rig.Live))
	}
	return endpoints, venues
}

func (p *crashPeople) request() {
	mark := crashMark{request: len(p.requests)}
	room := p.rooms[p.dice.below(int64(len(p.rooms)))]
	name := fmt.Sprint("person", mark.request)
	r := &crashRequest{crashRoom: room, person: adapters.UserID(name), home: adapters.Location{Scene: room.scene}}
	if room.community != nil {
		r.person = room.community.AddPerson(name).ID
	}
	r.text = "Please handle " + mark.String()
	r.id = p.say(r, r.text)
	if room.replyIn == "thread" {
		r.home.Thread = adapters.ThreadID(r.id)
	}
	p.requests = append(p.requests, r)
}

func (p *crashPeople) say(r *crashRequest, text string) adapters.MessageID {
	if r.community != nil {
		return r.community.Say(chattest.Input{From: r.person, Location: r.home, Text: r.community.Address("planner") + " " + text})
	}
	if r.answered { // Others may have written since the question.
		text = "@planner " + text
	}
	id := fmt.Sprint(r.person, "-", r.answered)
	p.unacknowledged = append(p.unacknowledged, rig.Input{User: string(r.person), Text: text, ID: id})
	return adapters.MessageID(id)
}

// whileDown is what happens between two gateways.
func (p *crashPeople) whileDown() {
	if p.dice.oneIn(2) {
		p.request()
	}
	if p.dice.oneIn(2) {
		p.communities[0].Discord.ExpireNonces() // As in an outage of some minutes.
	}
	p.answerQuestions()
}

// disturb has a platform deliver a request again, or drop a bot's connection.
func (p *crashPeople) disturb(dice *crashRandom, tally *crashTally) {
	switch r := p.requests[dice.below(int64(len(p.requests)))]; {
	case r.community == nil:
	case dice.oneIn(3):
		r.community.Disconnect(r.community.Bots["planner"])
		tally.add("connections dropped", 1)
	default:
		r.community.Repeat(r.scene, r.id)
		tally.add("messages delivered again", 1)
	}
}

// change edits a request or, once the work has gone past its question, deletes the answer. Until the work
// has ended, an edit only adds a preview: other words would be a correction, for which the script has no step.
func (p *crashPeople) change(dice *crashRandom, tally *crashTally) {
	n := int(dice.below(int64(len(p.requests))))
	r := p.requests[n]
	posted := func(words string) bool {
		return slices.ContainsFunc(p.posts(), func(post chattest.Post) bool {
			isPreview := strings.HasSuffix(post.Text, "…")
			return strings.Contains(post.Text, words) && !isPreview && crashMarksIn(post.Text)[0].request == n
		})
	}
	if r.answered && !r.answerDeleted && posted("Please review") {
		if r.answerDeleted = true; r.community != nil {
			r.community.Delete(r.scene, r.answer)
		} else {
			p.changes = append(p.changes, [3]string{http.MethodDelete, fmt.Sprint(r.answer, "?user=", r.person)})
		}
		tally.add("answers deleted", 1)
		return
	}
	if version := dice.below(1e6); posted("p2") { // The answer's last paragraph.
		r.text = fmt.Sprint("Please handle, in version ", version, ", ", crashMark{request: n})
	} else {
		r.text += fmt.Sprint("\n> Preview ", version)
	}
	if r.community != nil {
		r.community.Edit(r.scene, r.id, r.community.Address("planner")+" "+r.text)
	} else {
		p.changes = append(p.changes, [3]string{http.MethodPatch, string(r.id), fmt.Sprintf(`{"user":%q,"text":%q}`, r.person, r.text)})
	}
	tally.add("requests edited", 1)
}

// react answers questions, and uses the sandbox.
func (p *crashPeople) react(g *rig.Gateway) {
	p.answerQuestions()
	p.useSandbox(g)
}

// useSandbox sends what has yet to be acknowledged, and reads the posts. The gateway may die at any point.
func (p *crashPeople) useSandbox(g *rig.Gateway) {
	const route = "/api/venues/" + rig.Room + "/messages"
	for len(p.unacknowledged) > 0 {
		body, _ := json.Marshal(p.unacknowledged[0])
		status, answer, err := g.TryRequest(http.MethodPost, route, string(body))
		if err != nil {
			return
		} else if status != http.StatusAccepted {
			p.t.Fatalf("the sandbox answered %d %s", status, answer)
		}
		p.unacknowledged = p.unacknowledged[1:]
	}
	for ; len(p.changes) > 0; p.changes = p.changes[1:] {
		status, answer, err := g.TryRequest(p.changes[0][0], route+"/"+p.changes[0][1], p.changes[0][2])
		if err != nil {
			return
		} else if status != http.StatusNoContent {
			p.t.Fatalf("the sandbox answered %d %s", status, answer)
		}
	}
	var page struct{ Messages []rig.Message }
	if _, answer, err := g.TryRequest(http.MethodGet, fmt.Sprint(route, "?after=", p.cursor), ""); err != nil || json.Unmarshal([]byte(answer), &page) != nil {
		return
	}
	for _, m := range page.Messages {
		if p.cursor = m.Cursor; m.Agent != "" {
			p.sandboxPosts = append(p.sandboxPosts, chattest.Post{Location: adapters.Location{Scene: rig.Room}, Name: m.Agent, Text: m.Text})
		}
	}
}

func (p *crashPeople) answerQuestions() {
	for _, post := range p.posts() {
		if !strings.Contains(post.Text[:min(len(post.Text), 100)], crashQuestion) {
			continue
		}
		n := crashMarksIn(post.Text)[0].request
		if r := p.requests[n]; r.community != nil && n%3 > 0 {
			if len(post.Buttons) > 0 && time.Since(r.clickedAt) > 200*time.Millisecond {
				r.clickedAt = time.Now()
				r.community.Click(r.person, post, "Blue")
			}
		} else if !r.answered {
			r.answered = true
			r.answer = p.say(r, "Blue")
		}
	}
}

func (p *crashPeople) posts() []chattest.Post {
	return slices.Concat(p.sandboxPosts, p.communities[0].Posts(), p.communities[1].Posts())
}
