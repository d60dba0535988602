package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// crashRoom is a venue. It has no community if it is the sandbox.
type crashRoom struct {
	community *rig.Community
	venue     string
	scene     adapters.SceneID
	replyIn   string
	admin     adapters.UserID
	// reports is set if it has a schedule for every minute.
	reports bool
}

// crashRequest is one person's request. Each has a person of its own, so that none joins another.
type crashRequest struct {
	crashRoom
	crashStory
	n      int
	person adapters.UserID
	id     adapters.MessageID
	// home is where it should be answered.
	home adapters.Location
	// text is the request as last edited.
	text string

	// seen holds the latest post with each of the words that its person looks for.
	seen map[string]chattest.Post
	// ended is set once the whole answer has been seen.
	ended bool
	// engagement is its id, as the question's buttons give it.
	engagement string

	answering, deciding, stopping crashChoice
	answerDeleted                 bool
	correction                    adapters.MessageID
}

// crashChoice is something that a person types once, or else clicks until the buttons are gone.
type crashChoice struct {
	typed     adapters.MessageID
	clickedOn chattest.Post
	// since is when it was last clicked or, before that, first wanted.
	since time.Time
	// over is set once nothing more is to be clicked.
	over bool
}

// crashPeople talk in a trial's rooms, and see what is posted there. Only the test's goroutine uses them, but for correct.
type crashPeople struct {
	t     *testing.T
	dice  *crashRandom
	tally *crashTally
	diary *crashDiary
	team  *crashTeam
	// acted is called after a click or a correction.
	acted func(crashAim)
	// reporting puts the rooms' schedules in the venues file.
	reporting bool
	// inRepo goes into each story.
	inRepo bool

	communities []*rig.Community
	sandbox     crashSandbox
	rooms       []crashRoom
	requests    []*crashRequest
	stories     []crashStory

	mu        sync.Mutex
	toCorrect []int
}

// newCrashPeople gives people rooms on the platforms of some setups or, if there are none, in the sandbox and on Discord and Slack.
func newCrashPeople(t *testing.T, dice *crashRandom, trial int, setups ...rig.Setup) *crashPeople {
	p := &crashPeople{t: t, dice: dice, diary: &crashDiary{}, team: &crashTeam{}}
	if len(setups) == 0 {
		p.rooms = []crashRoom{{venue: rig.Room, scene: rig.Room, admin: "root", reports: true}}
		setups = []rig.Setup{{Platform: "discord", Personas: trial%2 == 0}, {Platform: "slack", Personas: trial%2 == 1}}
	}
	for _, setup := range setups {
		c := rig.NewCommunity(t, setup)
		p.communities = append(p.communities, c)
		admin := c.AddPerson("Admin").ID
		add := func(name, replyIn string, reports bool) {
			p.rooms = append(p.rooms, crashRoom{c, setup.Platform + "-" + name, c.AddChannel(name), replyIn, admin, reports})
		}
		if add("channel", "channel", true); c.Telegram == nil {
			add("threads", "thread", false)
			continue
		}
		for n := range crashKillsPerTrial { // A bot may post only 20 times a minute in a group, so each request has its own.
			add(fmt.Sprint("group", n), "channel", false)
		}
	}
	return p
}

// endpointsApart names a community's endpoints for its platform, so that it can share a file with others.
func endpointsApart(c *rig.Community, yaml string) string {
	return strings.ReplaceAll(yaml, "-bot", "-"+c.Setup.Platform)
}

func (p *crashPeople) yaml() (endpoints, venues string) {
	endpoints, venues = "endpoints:\n", "  venues:\n"
	for _, c := range p.communities {
		endpoints += endpointsApart(c, strings.TrimPrefix(c.EndpointsYAML(), "endpoints:\n"))
	}
	for n, room := range p.rooms {
		settings := []string{fmt.Sprintf("access: {admins: [%q]}", room.admin)}
		if room.reports && p.reporting {
			settings = append(settings, fmt.Sprintf(`schedules: [{id: report, cron: "* * * * *", prompt: %s %s}]`, kindReport, crashMark{request: n}))
		}
		if c := room.community; c != nil {
			venues += endpointsApart(c, c.VenueYAML(room.venue, room.scene, append(settings, "replyIn: "+room.replyIn, rig.Live)...))
		} else {
			venues += "    - {id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: planner}, {agent: builder}, {agent: reviewer}], " + strings.Join(settings, ", ") + "}\n"
		}
	}
	return endpoints, venues
}

// keepBusy makes requests until enough are under way.
func (p *crashPeople) keepBusy() {
	const atOnce = 6
	for p.unfinished() < atOnce {
		p.request()
	}
}

// unfinished counts the requests whose end people have yet to see.
func (p *crashPeople) unfinished() (n int) {
	for _, r := range p.requests {
		n += countIf(!r.ended && r.stopping.typed == "" && r.stopping.clickedOn.ID == "")
	}
	return n
}

// request makes a request with the next story.
func (p *crashPeople) request() {
	n, story := len(p.requests), deal(p.dice, &p.stories, crashStories)
	story.inRepo = p.inRepo
	p.team.cast(story)
	room := p.rooms[p.dice.below(int64(len(p.rooms)))]
	if room.community != nil && room.community.Telegram != nil {
		room = p.rooms[n%len(p.rooms)]
	}
	name := fmt.Sprint("person", n)
	r := &crashRequest{
		crashRoom: room, crashStory: story, n: n, person: adapters.UserID(name), home: adapters.Location{Scene: room.scene},
		text: fmt.Sprint(kindRequest, " ", crashMark{request: n}), seen: map[string]chattest.Post{},
	}
	if room.community != nil {
		r.person = room.community.AddPerson(name).ID
	}
	p.diary.note("request %d in %s is %+v", n, room.venue, story)
	r.id = p.say(r, r.person, r.text)
	if room.replyIn == "thread" {
		r.home.Thread = adapters.ThreadID(r.id)
	}
	p.requests = append(p.requests, r)
}

func (p *crashPeople) say(r *crashRequest, from adapters.UserID, text string) (id adapters.MessageID) {
	switch {
	case r.community != nil:
		id = r.community.Say(chattest.Input{From: from, Location: r.home, Text: r.community.Address("planner") + " " + text})
	case r.id == "":
		id = p.sandbox.say(from, text)
	default: // Others may have written since.
		id = p.sandbox.say(from, "@planner "+text)
	}
	p.diary.note("request %d: %s writes %q, as %s", r.n, from, text, id)
	return id
}

// whileDown is what happens between two gateways.
func (p *crashPeople) whileDown() {
	if p.dice.oneIn(6) {
		p.request()
	}
	if discord := p.communities[0].Discord; p.dice.oneIn(2) && discord != nil {
		discord.ExpireNonces() // As in an outage of some minutes.
	}
	p.act()
}

// disturb has a platform deliver a request again, or drop a bot's connection.
func (p *crashPeople) disturb(dice *crashRandom) {
	switch r := p.requests[dice.below(int64(len(p.requests)))]; {
	case r.community == nil:
	case dice.oneIn(3):
		p.diary.note("%s drops the planner's connection", r.community.Setup)
		r.community.Disconnect(r.community.Bots["planner"])
		p.tally.add("connections dropped", 1)
	default:
		id := r.id
		if r.correction != "" {
			id = r.correction
		}
		p.diary.note("request %d: %s is delivered again", r.n, id)
		r.community.Repeat(r.scene, id)
		p.tally.add("messages delivered again", 1)
	}
}

// change edits a request or, once the work has gone past its question, deletes the answer. Until the work has ended,
// an edit only adds a preview: other words would be a correction, which a platform loses while the gateway is down.
func (p *crashPeople) change(dice *crashRandom) {
	r := p.requests[dice.below(int64(len(p.requests)))]
	if _, delegated := r.seen[crashDelegation]; delegated && r.answering.typed != "" && !r.answerDeleted {
		p.diary.note("request %d: the answer is deleted", r.n)
		if r.answerDeleted = true; r.community != nil {
			r.community.Delete(r.scene, r.answering.typed)
		} else {
			p.sandbox.change(http.MethodDelete, fmt.Sprint(r.answering.typed, "?user=", r.person), "")
		}
		p.tally.add("answers deleted", 1)
		return
	}
	if version := dice.below(1e6); r.ended {
		r.text = fmt.Sprint(kindRequest, ", in version ", version, ", ", crashMark{request: r.n})
	} else {
		r.text += fmt.Sprint("\n> Preview ", version)
	}
	p.diary.note("request %d is edited to %q", r.n, r.text)
	if r.community != nil {
		r.community.Edit(r.scene, r.id, r.community.Address("planner")+" "+r.text)
	} else {
		p.sandbox.change(http.MethodPatch, string(r.id), fmt.Sprintf(`{"user":%q,"text":%q}`, r.person, r.text))
	}
	p.tally.add("requests edited", 1)
}

// correct has a request's person send their correction, if its story has one that they have yet to send.
func (p *crashPeople) correct(request int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.toCorrect = append(p.toCorrect, request)
}

// react is act while a gateway runs. It may die at any point.
func (p *crashPeople) react(g *rig.Gateway) {
	p.act()
	p.useSandbox(g)
}

func (p *crashPeople) useSandbox(g *rig.Gateway) { p.sandbox.send(p.t, g) }

// act reads the posts, and does what each story asks for.
func (p *crashPeople) act() {
	p.mu.Lock()
	toCorrect := p.toCorrect
	p.toCorrect = nil
	p.mu.Unlock()
	for _, n := range toCorrect {
		if r := p.requests[n]; r.corrected && r.correction == "" {
			r.correction = p.say(r, r.person, fmt.Sprint(kindCorrection, " ", crashMark{request: n}))
			p.acted(afterCorrection)
		}
	}

	stoppable := p.read()
	for _, r := range p.requests {
		if post, asked := r.seen[crashQuestion]; asked && r.stoppedAt != crashQuestion {
			if r.community != nil && r.n%3 > 0 {
				p.click(r, &r.answering, r.person, post, "Blue", "Red")
			} else if r.answering.typed == "" {
				r.answering.typed = p.say(r, r.person, "Blue")
			}
		}
		if post, asked := r.seen[crashApproval]; asked && r.stoppedAt != crashApproval {
			p.decide(r, post)
		}
		if _, reached := r.seen[r.stoppedAt]; reached {
			p.stop(r, stoppable[r.engagement])
		}
	}
}

// read notes the posts that people look for, and returns the status messages that can stop an engagement, by its id.
func (p *crashPeople) read() (stoppable map[string]chattest.Post) {
	stoppable = map[string]chattest.Post{}
	for _, post := range p.posts() {
		if button, found := post.Button("Stop"); found {
			stoppable[engagementOf(button)] = post
		}
		if isPreview(post) {
			continue
		}
		if text := strings.TrimSpace(post.Text); len(text) > len(crashFiller) && strings.HasSuffix(text, "p2") { // The answer's last paragraph.
			p.requests[crashMarksIn(text[len(text)-20:])[0].request].ended = true
		}
		for _, words := range []string{crashQuestion, crashApproval, crashDelegation} {
			if !strings.Contains(post.Text[:min(len(post.Text), 100)], words) {
				continue
			}
			r := p.requests[crashMarksIn(post.Text)[0].request]
			if r.seen[words] = post; len(post.Buttons) > 0 {
				r.engagement = engagementOf(post.Buttons[0])
			}
		}
	}
	return stoppable
}

func isPreview(post chattest.Post) bool { return strings.HasSuffix(post.Text, "…") }

func engagementOf(button adapters.Button) string { return strings.Split(button.Value, ":")[1] }

func (p *crashPeople) decide(r *crashRequest, post chattest.Post) {
	label, other := "Approve", "Deny"
	if r.denied {
		label, other = other, label
	}
	if r.community != nil && r.n%4 > 0 {
		p.click(r, &r.deciding, r.admin, post, label, other)
	} else if r.deciding.typed == "" {
		_, id, _ := strings.Cut(post.Text, "!approve ")
		r.deciding.typed = p.say(r, r.admin, fmt.Sprint("!", strings.ToLower(label), " ", strings.Trim(strings.Fields(id)[0], "`")))
	}
}

// stop clicks on the status message. If there is none, the person types the command, though they first wait for one while an answer streams.
func (p *crashPeople) stop(r *crashRequest, status chattest.Post) {
	switch choice := &r.stopping; {
	case choice.typed != "":
	case status.ID != "":
		p.click(r, choice, r.person, status, "Stop", "")
	case choice.clickedOn.ID != "":
	case choice.since.IsZero():
		choice.since = time.Now()
	case r.community == nil || r.stoppedAt != crashDelegation || time.Since(choice.since) > 8*time.Second:
		choice.typed = p.say(r, r.person, "!stop")
	}
}

// click presses a button: once on Matrix and Telegram, which keep a click while the gateway is down, and elsewhere for as long as it
// is there. Once it has gone, the person presses the other one, on the post as they last saw it. That must change nothing.
func (p *crashPeople) click(r *crashRequest, choice *crashChoice, by adapters.UserID, post chattest.Post, label, other string) {
	if choice.over || time.Since(choice.since) < 200*time.Millisecond {
		return
	}
	isKept := r.community.Matrix != nil || r.community.Telegram != nil
	if _, offered := post.Button(label); offered && isKept && choice.clickedOn.ID != "" {
		return
	} else if offered {
		choice.clickedOn = post
	} else if label, choice.over = other, choice.clickedOn.ID != ""; !choice.over {
		return
	}
	choice.since = time.Now()
	p.diary.note("request %d: %s clicks %s on %s", r.n, by, label, post.ID)
	r.community.Click(by, choice.clickedOn, label)
	if !choice.over && r.community.Connected(r.community.Bots["planner"]) {
		p.acted(afterClick)
	}
}

// allHeard reports whether every request and correction has reached the model.
func (p *crashPeople) allHeard() bool {
	heard := map[crashJob]bool{}
	for _, call := range p.team.received() {
		if heard[call.crashJob] = true; call.corrections > 0 {
			heard[crashJob{kindCorrection, call.request}] = true
		}
	}
	return !slices.ContainsFunc(p.requests, func(r *crashRequest) bool {
		return !heard[crashJob{kindRequest, r.n}] || r.corrected && !heard[crashJob{kindCorrection, r.n}]
	})
}

// stored is posts, but from a real server's own history where there is one.
func (p *crashPeople) stored() (posts []chattest.Post) {
	if p.communities[0].Matrix == nil {
		return p.posts()
	}
	for _, room := range p.rooms {
		posts = append(posts, room.community.Matrix.Stored(room.scene)...)
	}
	return posts
}

func (p *crashPeople) posts() []chattest.Post {
	posts := p.sandbox.posts()
	for _, c := range p.communities {
		posts = append(posts, c.Posts()...)
	}
	return posts
}
