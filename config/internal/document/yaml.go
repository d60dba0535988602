package document

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Syntax turns text into a tree whose scalars are as they were typed. The tree of an empty file is nil.
type Syntax func(text string) (*yaml.Node, error)

// YAML is the Syntax of a file with one YAML document.
func YAML(text string) (*yaml.Node, error) {
	docs, err := documents(text)
	switch {
	case err != nil:
		return nil, explainYAML(err, text)
	case len(docs) == 0:
		return nil, nil
	case len(docs) > 1:
		return nil, &lineError{docs[1].Line, `a second document starts here: remove the "---"`}
	}
	top := docs[0].Content[0]
	_, err = sizes{}.expanded(top)
	return top, err
}

// documents returns those that are not empty.
func documents(text string) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		doc := new(yaml.Node)
		switch err := decoder.Decode(doc); {
		case errors.Is(err, io.EOF):
			return docs, nil
		case err != nil:
			return nil, err
		case len(doc.Content) > 0 && !isNull(doc.Content[0]):
			docs = append(docs, doc)
		}
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// sizes remembers the size of each anchored node, so that measuring does not expand it.
type sizes map[*yaml.Node]int

func (s sizes) expanded(n *yaml.Node) (int, error) {
	if n.Kind == yaml.AliasNode {
		size, complete := s[n.Alias]
		if !complete {
			return 0, &lineError{n.Line, "an alias is inside its own anchor"}
		}
		return size, nil
	}
	total := len(n.Value) + 1
	for _, child := range n.Content {
		size, err := s.expanded(child)
		if err != nil {
			return 0, err
		}
		if total += size; total > MaxBytes {
			return 0, &lineError{child.Line, "with its aliases expanded, the file " + ErrTooLarge.Error()}
		}
	}
	if n.Anchor != "" {
		s[n] = total
	}
	return total, nil
}
