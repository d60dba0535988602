package search

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// The index is stored in chunks, each made from the messages of one range of Seqs. A chunk's lines are
// numbered in the order of their conversations, so the line that answers another has the next number.
//
// Bucket zero has each line's Seq and time. The others have entries: a key, a count, a size in bytes, and then
// for each line that has the key, the distance from the one before and a posting.
const (
	chunkSize = 4096
	buckets   = 129
	lineBytes = 6

	// pause ends a conversation at a scene's top level.
	pause = 3 * time.Hour
	// maxTextBytes of a message are indexed.
	maxTextBytes = 64 << 10
)

// role says how a line has a term.
type role uint64

const (
	inText role = iota
	inName
	// asAuthor is for a person's whole id, or an agent's name.
	asAuthor
	// counted is for the term zero, whose entry only counts an audience's lines.
	counted
)

// key includes the audience, so a search never reads or counts another audience's lines.
func keyOf(t term, r role, a audience) uint32 {
	return uint32(mix(uint64(t)+uint64(r)+uint64(a)) >> 32)
}

func (t term) bucket() int { return 1 + int(t%(buckets-1)) }

// posting has a term's weight in a line in its high four bits. The others describe the line.
type posting byte

const (
	followers   posting = 3 // A mask: how many lines follow in the conversation, up to three.
	hasPrevious posting = 4
	isQuestion  posting = 8
)

// BM25's parameters. Chat lines are short, and a long one is seldom a worse answer.
const k1, b, usualTerms = 1.2, 0.4, 8

func postingOf(count, terms int) posting {
	weight := float64(count) / (float64(count) + k1*(1-b+b*float64(terms)/usualTerms))
	return posting(min(max(math.Round(weight*20), 1), 15)) << 4
}

func (p posting) weight() float32 { return float32(p>>4) / 20 }

// line is a message as the index reads it.
type line struct {
	seq      int64
	at       time.Time
	location adapters.Location
	id       adapters.MessageID
	audience audience
	question bool
	uses     []use
}

type use struct {
	term    term
	role    uint8
	posting posting
}

// Searchable reports whether a message is part of its conversation, and has something to find.
func Searchable(m *store.Message) bool {
	return m != nil && !m.OutsideHistory && !m.Deleted && !m.Withheld && (m.Text != "" || len(m.Attachments) > 0)
}

// Author returns the id and the name of whoever wrote a message.
func Author(m *store.Message) (id, name string) {
	if person := cmp.Or(m.From, m.OtherBot); person != nil {
		return string(person.ID), cmp.Or(person.Name, string(person.ID))
	}
	return string(m.Agent), string(m.Agent)
}

func authorTerm(id string) term { return term(hashOf(folded(id))) }

func lineOf(m *store.Message, a audience) line {
	text := m.Text[:min(len(m.Text), maxTextBytes)]
	l := line{seq: m.Seq, at: m.WrittenAt(), location: m.Location, id: m.ID, audience: a, question: isAQuestion(text)}
	for _, file := range m.Attachments {
		text += " " + file.Name
	}
	counts, total := map[term]int{}, 0
	for _, w := range wordsOf(text) {
		if !w.isStop() {
			counts[w.term()]++
			total++
		}
	}
	id, name := Author(m)
	l.uses = append(make([]use, 0, len(counts)+3), use{term: authorTerm(id), role: uint8(asAuthor)})
	for t, count := range counts {
		l.uses = append(l.uses, use{t, uint8(inText), postingOf(count, total)})
	}
	for _, w := range wordsOf(name) {
		if u := (use{term: w.term(), role: uint8(inName)}); !slices.Contains(l.uses, u) {
			l.uses = append(l.uses, u)
		}
	}
	return l
}

func isAQuestion(text string) bool {
	const short = 400 // A longer text that asks something also says something.
	return len(text) < short && (strings.ContainsAny(text, "?？؟") || strings.HasSuffix(text, "吗") || strings.HasSuffix(text, "か。"))
}

// inConversations orders lines by conversation, and describes each. A thread starts with its root.
func inConversations(lines []line) (ordered []*line, described []posting) {
	threads := map[adapters.Location]bool{}
	for i := range lines {
		threads[lines[i].location] = true
	}
	type conversation struct {
		audience audience
		location adapters.Location
	}
	numbers := map[conversation]int{}
	var conversations [][]*line
	for i := range lines {
		l := &lines[i]
		c := conversation{l.audience, l.location}
		if below := (adapters.Location{Platform: c.location.Platform, Scene: c.location.Scene, Thread: adapters.ThreadID(l.id)}); c.location.Thread == "" && threads[below] {
			c.location = below
		}
		n, known := numbers[c]
		if !known {
			n, numbers[c], conversations = len(conversations), len(conversations), append(conversations, nil)
		}
		conversations[n] = append(conversations[n], l)
	}
	described = make([]posting, len(lines))
	for _, c := range conversations {
		slices.SortStableFunc(c, func(x, y *line) int { return x.at.Compare(y.at) })
		own := described[len(ordered):]
		for i, l := range slices.Backward(c) {
			if l.question {
				own[i] |= isQuestion
			}
			if i+1 < len(c) && (c[i+1].location.Thread != "" || c[i+1].at.Sub(l.at) < pause) {
				own[i] |= min(own[i+1]&followers+1, followers)
				own[i+1] |= hasPrevious
			}
		}
		ordered = append(ordered, c...)
	}
	return ordered, described
}

// encode returns the buckets of a chunk. With wanted, they hold only those terms.
func encode(lines []line, wanted map[term]bool) [][]byte {
	type entry struct {
		count, last int
		postings    []byte
	}
	rows, entries := make([][]byte, buckets), map[uint64]*entry{}
	count := func(t term, r role, a audience) *entry {
		at := uint64(t.bucket())<<32 | uint64(keyOf(t, r, a))
		if entries[at] == nil {
			entries[at] = new(entry)
		}
		entries[at].count++
		return entries[at]
	}
	ordered, described := inConversations(lines)
	for n, l := range ordered {
		rows[0] = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(rows[0], uint16(l.seq%chunkSize)), uint32(max(l.at.Unix(), 0)))
		count(0, counted, l.audience)
		for _, u := range l.uses {
			if wanted == nil || wanted[u.term] {
				e := count(u.term, role(u.role), l.audience)
				e.postings, e.last = append(binary.AppendUvarint(e.postings, uint64(n-e.last)), byte(u.posting|described[n])), n
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(entries)) {
		e, row := entries[at], binary.LittleEndian.AppendUint32(rows[at>>32], uint32(at))
		rows[at>>32] = append(binary.AppendUvarint(binary.AppendUvarint(row, uint64(e.count)), uint64(len(e.postings))), e.postings...)
	}
	return rows
}

// entriesOf calls each for the entries of a bucket's row.
func entriesOf(row []byte, each func(key uint32, count int, postings []byte)) {
	for len(row) > 0 {
		count, countBytes := binary.Uvarint(row[4:])
		size, sizeBytes := binary.Uvarint(row[4+countBytes:])
		start := 4 + countBytes + sizeBytes
		each(binary.LittleEndian.Uint32(row), int(count), row[start:start+int(size)])
		row = row[start+int(size):]
	}
}

// postingsOf calls each with the number of every line in an entry.
func postingsOf(postings []byte, each func(n int, p posting)) {
	for n := 0; len(postings) > 0; {
		distance, size := binary.Uvarint(postings)
		n += int(distance)
		each(n, posting(postings[size]))
		postings = postings[size+1:]
	}
}

// lineAt reads a line from a chunk's bucket zero.
func lineAt(row []byte, chunk int64, n int) (seq, unix int64) {
	row = row[n*lineBytes:]
	return chunk*chunkSize + int64(binary.LittleEndian.Uint16(row)), int64(binary.LittleEndian.Uint32(row[2:]))
}
