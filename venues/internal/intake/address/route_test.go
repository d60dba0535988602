package address_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

func room(unaddressed config.Unaddressed) address.Room {
	return address.Room{Entry: "planner", Unaddressed: unaddressed, Members: []address.Member{
		{
			Agent: "reviewer", Names: []string{"reviewer", "Code Reviewer", "Zoë", "Straße", "İrem", "σοφός", "राम"}, Account: "R",
			Triggers: agents.TriggerRules{Keywords: []string{"review", "pull request", "ship", "审查"}, FilePatterns: []string{"docs/**", "*.md", "["}},
		},
		{
			Agent: "planner", Names: []string{"planner", "pm", "planner-bot", "策划"}, Account: "T",
			Triggers: agents.TriggerRules{Keywords: []string{"plan", "Plan", "ship", ""}},
		},
		{
			Agent: "builder", Names: []string{"builder", "code", "策划助理", "ビルダー"}, Account: "T",
			Triggers: agents.TriggerRules{Keywords: []string{"build", "C++"}, FilePatterns: []string{"**/*.go", "Dockerfile*", "web/**/*.ts"}},
		},
		{Agent: "ops", Names: []string{"ops", ""}},
	}}
}

// message reads each "{ACCOUNT|Name}" in text as a platform's mention.
func message(text string) adapters.Message {
	var m adapters.Message
	for {
		before, rest, found := strings.Cut(text, "{")
		if m.Text += before; !found {
			return m
		}
		var mention string
		mention, text, _ = strings.Cut(rest, "}")
		user, name, _ := strings.Cut(mention, "|")
		start := len(m.Text)
		m.Text += "@" + name
		m.Mentions = append(m.Mentions, adapters.Mention{User: adapters.UserID(user), Start: start, End: len(m.Text)})
	}
}

func expect(t *testing.T, text string, got address.Decision, to string, rule address.Rule) {
	t.Helper()
	if fmt.Sprint(got.To) != "["+to+"]" || got.Rule != rule {
		t.Errorf("%q went to %v by %q, want [%s] by %q", text, got.To, got.Rule, to, rule)
	}
}

func TestAddresses(t *testing.T) {
	for to, texts := range map[string][]string{
		"planner": {
			"@planner", "planner: hi", " PLANNER, hi", "pm : hi", "ask @Planner-Bot.", "(@pm)", "**@pm** hi", "@pm's turn",
			"＠ｐｌａｎｎｅｒ hi", "\uFEFFpm: hi", "策划：你好", "策划，你好", "请@策划看看", "@planner请看", "{T|Team} hi", "hi{T|Team}",
			"@pm @planner {T|Team} hi", "ask @planner and @builder", "@planner ask @builder", "@planner: @builder is wrong",
			"planner, builder is wrong", "@planner and builder are wrong", "@planner\nbuilder: exit 1", "{U|Ada} @planner @builder",
			"> @builder\nplanner: hi", "`@builder` @planner", "```\n> a ``` @planner", "a ` b @planner", "a > b @planner",
			"{U|a`b} @planner `c`", "https://x.io，@planner", "\\`@planner\\`", "~~~\n@builder\n~~~\n@planner",
		},
		"builder": {"@code review this", "@策划助理你好", "@ﾋﾞﾙﾀﾞｰさん", "{U|planner} ask @builder"},
		"reviewer": {
			"@code  reviewer hi", "Code\u00A0Reviewer: hi", "@ZOE\u0308", "@STRASSE", "@irem", "@ΣΟΦΌΣ", "@राम", "{R|planner} hi",
		},
		"planner builder": {
			"@planner @builder hi", "@planner and @builder hi", "@planner, @builder: hi", "planner, builder: hi", "@pm & @code",
			"planner and builder, hi", "{T|Team} builder: hi", "@planner\n@builder\nhi", "@策划、@策划助理：你好", "@planner/@builder",
		},
		"ops reviewer planner": {"@ops, {R|Rev}, and @pm: hi", "ops, reviewer and pm: hi"},
		"": {
			"", "@", "planner", "planner is slow", "ask planner: hi", "planner builder: hi", "@planners", "@planner_2", "@planner-two",
			"@zoe", "@रामा", "@planner/core", "bob@planner", "a@planner.com", "张三@planner.com", "https://x.io/?u=@planner",
			"x.io/@planner", "planner://x", "`@planner`", "``a ` @planner``", "```\n@planner\n```", "```go\n@planner",
			"`a` planner: hi", "> @planner", "a\n  >@planner", ">>> a\n@planner", "`{T|Team}`", "> {T|Team}", "https://x.io/{T|Team}",
			"a{T|Team}.com", "{U|planner} hi", "{U|a @planner} hi", "{|ops} hi", "@{U|planner}",
		},
	} {
		rule := address.Addressed
		if to == "" {
			rule = address.Ignored
		}
		for _, text := range texts {
			expect(t, text, address.Route(room(config.ToNobody), message(text), address.Context{}), to, rule)
		}
	}
}

func TestOrderOfRules(t *testing.T) {
	type c = address.Context
	all := c{Continues: true, Frozen: "ops", LastAddressed: "builder", RootAuthor: "reviewer", DirectBot: "planner"}
	for _, tt := range []struct {
		text    string
		context c
		to      string
		rule    address.Rule
	}{
		{"hi @builder", c{RepliedTo: "ops"}, "builder", address.Addressed},
		{"hi {U|Ada}", c{RepliedTo: "builder", Continues: true, Frozen: "ops"}, "builder", address.Reply},
		{"hi", all, "ops", address.Frozen},
		{"thanks", c{Continues: true, LastAddressed: "builder", RootAuthor: "ops"}, "builder", address.Continued},
		{"hi", c{Continues: true, RootAuthor: "ops", DirectBot: "builder"}, "ops", address.ThreadRoot},
		{"hi", c{RepliedTo: "gone", Continues: true, Frozen: "gone", LastAddressed: "gone", RootAuthor: "gone", DirectBot: "ops"}, "ops", address.Direct},
		{"hi", c{Continues: true, DirectBot: "gone"}, "planner", address.Entry},
		{"lunch?", c{Frozen: "ops", LastAddressed: "ops", RootAuthor: "ops", DirectBot: "ops"}, "planner", address.Entry},
		{"lunch, {U|Ada}?", all, "", address.ForPeople},
		{"lunch, {|admins}?", all, "", address.ForPeople},
		{"lunch, @ada?", all, "", address.ForPeople},
		{"> {U|Ada}\nadd `@Override` and @types/node @ 5, for a@b.io", all, "ops", address.Frozen},
	} {
		expect(t, tt.text, address.Route(room(config.ToEntry), message(tt.text), tt.context), tt.to, tt.rule)
	}
}

func TestTriggers(t *testing.T) {
	for to, texts := range map[string][]string{
		"builder": {
			"BUILD it", "rebuild, then build", "in c++?", "see main.go.", "`cmd/x/Main.GO:12`", "看main.go文件", "the Dockerfile",
			"web/a.ts", `src\web\a\b\c.ts`, "plan to build a.go",
		},
		"reviewer": {"a Pull\nRequest", "请审查代码", "docs/a/b.txt", "review or build", "review and ship"},
		"planner":  {"ship it", "review the plan"},
		"":         {"", "rebuild the planet", "go", "main.gone", "the docs", "api/a.ts", "{U|build} hi"},
	} {
		rule := address.Trigger
		if to == "" {
			rule = address.NoTrigger
		}
		for _, text := range texts {
			expect(t, text, address.Route(room(config.ToTriggers), message(text), address.Context{}), to, rule)
		}
	}
	attached := adapters.Message{Files: []adapters.File{{Name: "My Tool.go"}}}
	expect(t, "an attachment", address.Route(room(config.ToTriggers), attached, address.Context{}), "builder", address.Trigger)
}

func TestAfterAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"@planner !stop":               "!stop",
		"@planner!stop":                "!stop",
		"{T|Team} builder:\n!deny Ab1": "!deny Ab1",
		"＠ＰＭ，　!why":                    "!why",
		"@pm and @code, and `more`":    "and `more`",
		"pm, builder is wrong":         "builder is wrong",
		"@planner":                     "",
		" !stop @planner":              " !stop @planner",
		"{U|planner} !stop":            "{U|planner} !stop",
	} {
		if got := address.AfterAddresses(room(config.ToEntry), message(text)); got != message(want).Text {
			t.Errorf("after the addresses of %q: %q, want %q", text, got, want)
		}
	}
}

func TestRules(t *testing.T) {
	explicit := []address.Rule{address.Addressed, address.Reply, address.Frozen, address.Continued, address.ThreadRoot, address.Direct}
	for _, rule := range append(explicit, address.Entry, address.Trigger, address.NoTrigger, address.Ignored) {
		if rule.Explicit() != slices.Contains(explicit, rule) || rule.Explain() == string(rule) {
			t.Errorf("%s: explicit %v, explained as %q", rule, rule.Explicit(), rule.Explain())
		}
	}
	if got := address.Rule("newer").Explain(); got != "newer" {
		t.Errorf("an unknown rule is explained as %q", got)
	}
}

func FuzzRoute(f *testing.F) {
	f.Add("@Team builder: `a` https://x.io a.go", 0, 5)
	f.Add("> ＠策划，\xff\n@pm and ops, e\u0301", -1, 99)
	f.Fuzz(func(t *testing.T, text string, start, end int) {
		team := room(config.ToTriggers)
		m := adapters.Message{Text: text, Mentions: []adapters.Mention{{User: "T", Start: start, End: end}, {Start: end - 1, End: end + 2}}}
		d := address.Route(team, m, address.Context{})
		distinct := slices.Compact(slices.Sorted(slices.Values(d.To)))
		if len(distinct) != len(d.To) || slices.Contains(d.To, "") || (len(d.To) == 0) != (d.Rule == address.NoTrigger) {
			t.Errorf("decided %+v", d)
		}
		if rest := address.AfterAddresses(team, m); !strings.HasSuffix(text, rest) || rest != text && d.Rule != address.Addressed {
			t.Errorf("decided %+v, and left %q", d, rest)
		}
		quoted := adapters.Message{Text: ">>> " + text}
		if d := address.Route(team, quoted, address.Context{}); d.Rule == address.Addressed {
			t.Errorf("a quote addressed %v", d.To)
		}
	})
}

// BenchmarkHostile shows linear cost as the same throughput at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{"word ", "@", "@pm ", "pm and ", "@a-", "` ``", "a.", "a/", "a@", "\u0301", "\uFDFA", "plan", "{U|a}"} {
		for _, size := range []int{16 << 10, 64 << 10} {
			team, m := room(config.ToTriggers), message(strings.Repeat(unit, size/len(unit)))
			b.Run(fmt.Sprintf("%+q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					address.Route(team, m, address.Context{})
				}
			})
		}
	}
}

func TestAMentionOfTheTeamsBotBeforeANameAddressesOnlyThatMember(t *testing.T) {
	shared := room(config.ToEntry)
	shared.Members[0].PostsAs, shared.Members[1].PostsAs, shared.Members[2].PostsAs = "R", "T", "T"
	for text, to := range map[string]string{
		"{T|Team} builder: hi": "builder", "{T|Team}: builder, hi": "builder", "{T|Team} builder, reviewer: hi": "builder reviewer",
		"{T|Team}": "planner", "{T|Team}:": "planner", "{T|Team} builder is wrong": "planner", "{T|Team}\nbuilder: exit 1": "planner",
		"{T|Team}, builder: hi": "planner builder", "{T|Team} @builder hi": "planner builder", "{T|Team} reviewer: hi": "planner reviewer",
	} {
		expect(t, text, address.Route(shared, message(text), address.Context{}), to, address.Addressed)
	}
}
