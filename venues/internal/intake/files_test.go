package intake_test

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake"
)

func picture(name string) option { return withFile(name, "image/png", png+name) }

func (c *chat) replyingToLastPost(m *intake.Message) {
	posts := c.Posts("room")
	m.ReplyTo = posts[len(posts)-1].ID
}

func TestAFollowUpGetsTheFilesOfItsRequest(t *testing.T) {
	inChat(t, "unaddressed: ignore", func(c *chat) {
		earlier := c.write("ann", "", picture("earlier.png"))
		c.write("ann", "@planner what is this?", picture("own.png"))
		c.write("ann", "what does line 2 say?", c.replyingToLastPost)
		c.want(c.prompt(), "[the image own.png]", "[the image earlier.png]")
		if n := strings.Count(c.prompt(), "planner (you): Done."); n != 1 {
			c.Errorf("the post replied to is shown %d times", n)
		}
		c.update(adapters.Deleted, earlier)
		for range 2 {
			c.write("ann", "and the next?", c.replyingToLastPost)
			c.want(c.prompt(), "[the image own.png]", "not: earlier.png")
		}
		c.write("ann", "thanks", c.replyingToLastPost)
		c.want(c.prompt(), "not: [the image")
	})
}

func TestWhichEarlierFilesGoWithARequest(t *testing.T) {
	type line struct{ user, text, file string }
	for name, test := range map[string]struct {
		lines []line
		want  []string
	}{
		"the asker's run": {
			[]line{{"ann", "", "before.png"}, {"bob", "hm", ""}, {"ann", "", "after.png"}, {"bob", "", "cat.png"}},
			[]string{`from="ann"`, "[the image before.png]", "[the image after.png]", "not: [the image cat.png]"},
		},
		"not from before an answer": {
			[]line{{"ann", "@planner look", "old.png"}, {"ann", "", "new.png"}},
			[]string{"[the image new.png]", "not: [the image old.png]"},
		},
		"a colleague's":      {[]line{{"bob", "it fails", "error.png"}}, []string{`from="bob"`, "[the image error.png]"}},
		"one for the asker":  {[]line{{"bob", "@ann my cat", "cat.png"}}, []string{"[the image cat.png]"}},
		"one for another":    {[]line{{"bob", "@cy my cat", "cat.png"}}, []string{"not: <file"}},
		"one by a bare name": {[]line{{"cy", "hi", ""}, {"ann", "cy, my cat", "cat.png"}}, []string{"not: <file"}},
	} {
		t.Run(name, func(t *testing.T) {
			inChat(t, "unaddressed: ignore", func(c *chat) {
				for _, l := range test.lines {
					if l.file == "" {
						c.write(l.user, l.text)
					} else {
						c.write(l.user, l.text, picture(l.file))
					}
				}
				c.write("ann", "@planner well?")
				c.want(c.prompt(), test.want...)
			})
		})
	}
}

func TestTheRoomIsToldOnceOfAnEarlierFileThatCannotBeRead(t *testing.T) {
	inChat(t, "unaddressed: ignore", func(c *chat) {
		root := c.write("ann", "the sales", withFile("sales.csv", "text/csv", "Zo\xeb,3"))
		c.write("ann", "@planner sum these", under(root))
		c.write("ann", "@planner well?", under(root))
		posts := c.Posts("room")
		if c.want(posts[0].Text, "I cannot read sales", "it is not UTF-8 text"); len(posts) != 3 {
			c.Errorf("the posts are %+v", posts)
		}
		c.write("bob", "", withFile("a.zip", "application/zip", "PK\x03\x04"))
		c.write("bob", "@planner unpack it")
		c.want(c.Posts("room")[3].Text, "I cannot read a")
	})
}

func TestReadChatOpensTheLatestFileOfAName(t *testing.T) {
	inChat(t, "unaddressed: ignore; replyIn: thread", func(c *chat) {
		first := c.write("bob", "", withFile("1.2.log", "text/plain", "Monday's"))
		c.write("bob", "", withFile("1.2.log", "text/plain", "Tuesday's"))
		c.write("bob", "", under(first), withFile("1.2.log", "text/plain", "a sibling's"))
		for range 3 {
			c.write("bob", "chatter")
		}
		c.responses = []agents.Response{enginetest.Call("read_chat", `{"file":"1.2.LOG"}`), enginetest.Call("read_chat", `{"file":"other.log"}`)}
		c.write("ann", "@planner read the log")
		c.want(c.prompt(), "The file follows", "Tuesday's", "no such file", "not: Monday's", "not: sibling")
	})
}
