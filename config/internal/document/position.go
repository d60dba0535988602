package document

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Report collects what is wrong in any number of files.
type Report struct {
	sources          int
	errors, warnings []finding
}

type finding struct {
	source, line int
	text         string
}

// File returns the top of a file.
func (r *Report) File(name string) *Position {
	r.sources++
	return &Position{source: &source{r, name, r.sources}, line: 1}
}

// Flag returns a position with no lines, for a setting from the command line.
func (r *Report) Flag(name string) *Position {
	at := r.File(name)
	at.line = 0
	return at
}

// Errors returns each error as "file:line: cause", in the order of files and lines.
func (r *Report) Errors() []string { return inOrder(r.errors) }

// Warnings is like Errors, for what was accepted.
func (r *Report) Warnings() []string { return inOrder(r.warnings) }

func inOrder(findings []finding) []string {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.line, b.line))
	})
	var texts []string
	for _, f := range findings {
		texts = append(texts, f.text)
	}
	return slices.Compact(texts)
}

type source struct {
	report *Report
	name   string
	order  int
}

// Position is where a value is in a file or, if it is absent, where it would belong.
type Position struct {
	source   *source
	parent   *Position
	step     string // ".key" or "[index]"
	children map[string]*Position
	line     int
	form     string // from the field's tag
	written  string

	given, blank, invalid bool
}

// Key returns the position of a key of this mapping.
func (p *Position) Key(name string) *Position { return p.child("." + name) }

// Index returns the position of an item of this list.
func (p *Position) Index(i int) *Position { return p.child("[" + strconv.Itoa(i) + "]") }

func (p *Position) child(step string) *Position {
	if child, ok := p.children[step]; ok {
		return child
	}
	return &Position{source: p.source, parent: p, step: step, line: p.line, invalid: p.invalid}
}

// typed records that the file has something at p, on that line.
func (p *Position) typed(line int) *Position {
	if p.parent.children == nil {
		p.parent.children = map[string]*Position{}
	}
	p.parent.children[p.step] = p
	p.line = line
	return p
}

// Given reports whether the file has a value here, even if it is zero, empty or invalid.
func (p *Position) Given() bool { return p.given }

// Written returns a single value as the file has it, before its variables are expanded.
func (p *Position) Written() string { return p.written }

// Blank reports whether the file has this key with nothing after it.
func (p *Position) Blank() bool { return p.blank }

// Invalid reports whether the value is zero because it was invalid, which has been reported.
func (p *Position) Invalid() bool { return p.invalid }

// Errorf reports an error, unless it can only follow from a value that could not be read.
func (p *Position) Errorf(format string, args ...any) {
	p.add(&p.source.report.errors, format, args...)
}

// Warnf is like Errorf, for what is accepted but probably not meant.
func (p *Position) Warnf(format string, args ...any) {
	p.add(&p.source.report.warnings, format, args...)
}

// reject reports a value that could not be read, and suppresses later errors about it.
func (p *Position) reject(format string, args ...any) {
	p.Errorf(format, args...)
	p.given, p.invalid = true, true
}

// rejectShape reports a list, mapping or scalar where another of the three belongs.
func (p *Position) rejectShape(want string) { p.reject("must be %s", cmp.Or(p.form, want)) }

func (p *Position) add(to *[]finding, format string, args ...any) {
	if p.invalid {
		return
	}
	where := p.source.name
	if p.line > 0 {
		where += ":" + strconv.Itoa(p.line)
	}
	if path := p.path(); path != "" {
		where += ": " + path
	}
	oneLine := strings.ReplaceAll(where+": "+fmt.Sprintf(format, args...), "\n", `\n`)
	*to = append(*to, finding{p.source.order, p.line, oneLine})
}

func (p *Position) path() string {
	if p.parent == nil {
		return ""
	}
	return strings.TrimPrefix(p.parent.path()+p.step, ".")
}

// onLine returns a copy of p on another line.
func (p *Position) onLine(line int) *Position {
	moved := *p
	moved.line = line
	return &moved
}
