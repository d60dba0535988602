package usage

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// WriteText writes a table for a terminal.
func (r Report) WriteText(w io.Writer, style timeline.Style) error {
	if len(r.Rows) == 0 {
		_, err := fmt.Fprintf(w, "Nothing was used from %s to %s (UTC).\n", r.Since, r.Until)
		return err
	}
	table := [][]string{{strings.ToUpper(string(r.By)), "CALLS", "TOKENS", "INPUT", "CACHED", "OUTPUT", "REASONING", "COST"}}
	for _, row := range append(slices.Clip(r.Rows), r.Total) {
		table = append(table, []string{
			wording.Excerpt(row.Name, 32), wording.Number(row.Calls), wording.Number(row.Tokens), wording.Number(row.InputTokens), row.CachePercent(),
			wording.Number(row.OutputTokens), wording.Number(row.Reasoning), wording.Money(row.Money()),
		})
	}
	return timeline.Table(w, fmt.Sprintf("From %s to %s (UTC)", r.Since, r.Until), table, r.Total.Notes(), style)
}

// WriteCSV writes a header, and a line for each row.
func (r Report) WriteCSV(w io.Writer) error {
	lines := make([][]string, 1+len(r.Rows))
	for _, f := range r.Total.fields() {
		lines[0] = append(lines[0], f.name)
	}
	for i, row := range r.Rows {
		for _, f := range row.fields() {
			lines[i+1] = append(lines[i+1], r.cell(f.value))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func (r Report) cell(value any) string {
	switch v := value.(type) {
	case *float64:
		if v == nil {
			return "unknown"
		}
		return strconv.FormatFloat(*v, 'f', -1, 64)
	case string:
		// A spreadsheet would take it for a formula, a number or a date. Some also split a line at semicolons.
		v = strings.ReplaceAll(wording.Line(v), ";", ",")
		if first, _ := utf8.DecodeRuneInString(v); r.By != ByDay && !unicode.IsLetter(first) {
			return "'" + v
		}
		return v
	default:
		return fmt.Sprint(v)
	}
}
