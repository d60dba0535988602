package script

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/greenroom/greenroom/agents"
)

// maxBytes is the size of the largest script.
const maxBytes = 4 << 20

// unscripted is played for an agent that has no script.
var unscripted = script{anyKind: {{reply: "A script stands in for my model, so this is all that I can say. " +
	"For a real one, set `ai.models` in the venues file, or start with `--model`."}}}

func load(file string, team []agents.Name) (script, error) {
	f, err := os.Open(file)
	if errors.Is(err, os.ErrNotExist) {
		return unscripted, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s: is larger than the limit of 4 MiB", file)
	}
	top, err := document(data)
	if err != nil {
		return nil, locate(file, err)
	}
	return parse(file, top, team)
}

// document returns the file's only document, with no repeated keys, and no looping or oversized aliases.
func document(data []byte) (*yaml.Node, error) {
	var top *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && top == nil:
			return nil, errors.New("is empty: write at least one step, such as - reply: Hello")
		case errors.Is(err, io.EOF):
			return top, top.Decode(new(any))
		case err != nil:
			return nil, err
		case len(doc.Content) == 0 || doc.Content[0].ShortTag() == "!!null":
		case top != nil:
			return nil, fmt.Errorf(`line %d: a second document starts here: remove the "---"`, doc.Line)
		default:
			top = doc.Content[0]
			if err := normalize(top); err != nil {
				return nil, err
			}
		}
	}
}

// normalize keeps a date as text, and refuses an unquoted {{name}}, which YAML reads as a mapping.
func normalize(n *yaml.Node) error {
	if n.ShortTag() == "!!timestamp" {
		n.Tag = "!!str"
	}
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode {
		return fmt.Errorf("line %d: text that starts with {{ needs quotes", n.Line)
	}
	for _, child := range n.Content {
		if err := normalize(child); err != nil {
			return err
		}
	}
	return nil
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// advice explains the YAML library's commonest errors.
var advice = map[string]string{
	"found character that cannot start any token":    ": indent with spaces, not tabs, and quote text that starts with @ or `",
	"mapping values are not allowed in this context": `: quote text that holds ": ", and put a plain space after each key`,
}

// locate rewrites the YAML library's errors as "file:line: cause".
func locate(file string, err error) error {
	causes := []string{err.Error()}
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		causes = several.Errors
	}
	var errs []error
	for _, cause := range causes {
		parts := yamlError.FindStringSubmatch(cause)
		errs = append(errs, fmt.Errorf("%s:%s: %s%s", file, cmp.Or(parts[1], "1"), parts[2], advice[parts[2]]))
	}
	return errors.Join(errs...)
}
