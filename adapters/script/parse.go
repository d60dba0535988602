package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/greenroom/greenroom/agents"
)

var (
	kinds      = []string{"human", "ask", "delegate", "tell", "follow_up", "result", anyKind, withTools}
	builtIn    = []string{requestText, mailText, sender, lastResult}
	resultName = regexp.MustCompile(`^[\w-]+$`)
)

type parser struct {
	file  string
	names map[string]bool // of results
	team  []agents.Name
	errs  []error
}

func parse(file string, top *yaml.Node, team []agents.Name) (script, error) {
	p := &parser{file: file, team: team, names: map[string]bool{}}
	s := script{}
	if top.Kind == yaml.SequenceNode {
		s[anyKind] = p.steps(top)
	} else {
		turns := p.mapping(top, "a script is a list of steps, or such lists by kind of mail")
		for _, kind := range slices.Sorted(maps.Keys(turns)) {
			if !slices.Contains(kinds, kind) {
				p.errorf(turns[kind], "%q is not one of %s", kind, strings.Join(kinds, ", "))
			}
			s[kind] = p.steps(turns[kind])
		}
	}
	p.checkPlaceholders(top)
	return s, errors.Join(p.errs...)
}

func (p *parser) errorf(at *yaml.Node, format string, args ...any) {
	p.errs = append(p.errs, fmt.Errorf("%s:%d: %s", p.file, at.Line, fmt.Sprintf(format, args...)))
}

// mapping returns the values of n. The format's own words among its keys are put in lower case.
func (p *parser) mapping(n *yaml.Node, otherwise string) map[string]*yaml.Node {
	var nodes map[string]yaml.Node
	if n.Decode(&nodes) != nil || len(nodes) == 0 {
		p.errorf(n, "%s", otherwise)
		return nil
	}
	values := map[string]*yaml.Node{}
	for key, value := range nodes {
		if word := strings.ToLower(key); slices.Contains(kinds, word) || word == "reply" || word == "together" || word == "as" {
			key = word
		}
		if values[key] != nil {
			p.errorf(n, "%q is given twice", key)
		}
		if values[key] = &value; value.Alias != nil {
			values[key] = value.Alias
		}
	}
	return values
}

func (p *parser) list(n *yaml.Node, of string) []*yaml.Node {
	if n.Kind != yaml.SequenceNode || len(n.Content) == 0 {
		p.errorf(n, "expected a list of %s", of)
		return nil
	}
	return n.Content
}

func (p *parser) steps(n *yaml.Node) []step {
	var steps []step
	items := p.list(n, "steps")
	for i, item := range items {
		keys := p.mapping(item, `a step is "reply: TEXT", "TOOL: {ARGUMENTS}" or "together: [CALLS]"`)
		reply, together := keys["reply"], keys["together"]
		var s step
		switch {
		case keys == nil:
			continue
		case (reply != nil || together != nil) && len(keys) > 1:
			p.errorf(item, `reply and together each need a step of their own: start a new one with "-"`)
			continue
		case reply != nil:
			if s.reply = reply.Value; reply.Kind != yaml.ScalarNode {
				p.errorf(reply, "a reply is text: put it in quotes")
			}
		case together != nil:
			for _, one := range p.list(together, "calls") {
				s.calls = append(s.calls, p.call(one, p.mapping(one, `a call is "TOOL: {ARGUMENTS}"`)))
			}
		default:
			s.calls = []call{p.call(item, keys)}
		}
		if isLast := i == len(items)-1; isLast != (reply != nil) {
			p.errorf(item, "the last step, and only the last, must be a reply")
		}
		steps = append(steps, s)
	}
	return steps
}

func (p *parser) call(n *yaml.Node, keys map[string]*yaml.Node) call {
	var c call
	if as := keys["as"]; as != nil {
		if c.as = as.Value; !resultName.MatchString(c.as) || slices.Contains(builtIn, c.as) {
			p.errorf(as, "as takes one word other than %s", strings.Join(builtIn, ", "))
		}
		p.names[c.as] = true
		delete(keys, "as")
	}
	if keys != nil && len(keys) != 1 {
		p.errorf(n, "a call names one tool; list several under together")
		return c
	}
	for tool, arguments := range keys {
		c.tool = tool
		err := arguments.Decode(&c.arguments)
		if err == nil {
			_, err = json.Marshal(c.arguments)
		}
		if err != nil {
			p.errorf(arguments, "the arguments of %s must be keys with values that JSON can hold", tool)
		}
		p.checkAgent(arguments, c)
	}
	return c
}

// checkAgent finds mail to an agent that does not exist.
func (p *parser) checkAgent(at *yaml.Node, c call) {
	name, _ := c.arguments["agent"].(string)
	if p.team == nil || name == "" || placeholder.MatchString(name) || !slices.Contains([]string{"ask", "delegate", "tell"}, c.tool) {
		return
	}
	known := make([]string, len(p.team))
	for i, agent := range p.team {
		if known[i] = string(agent); strings.EqualFold(known[i], strings.TrimPrefix(strings.TrimSpace(name), "@")) {
			return
		}
	}
	for i := 0; i+1 < len(at.Content); i += 2 {
		if at.Content[i].Value == "agent" {
			at = at.Content[i+1]
		}
	}
	p.errorf(at, "%q is not an agent; choose from %s", name, strings.Join(known, ", "))
}

func (p *parser) checkPlaceholders(n *yaml.Node) {
	for _, parts := range placeholder.FindAllStringSubmatch(n.Value, -1) {
		switch name, field := parts[1], parts[2]; {
		case !p.names[name] && !slices.Contains(builtIn, name):
			p.errorf(n, `%s is not one of %s, and no call has "as: %s"`, parts[0], strings.Join(builtIn, ", "), name)
		case fields[field] == nil || field != "" && name != lastResult && !p.names[name]:
			p.errorf(n, "%s: only a call's result has fields, and they are reply, mailId and status", parts[0])
		}
	}
	for _, child := range n.Content {
		p.checkPlaceholders(child)
	}
}
