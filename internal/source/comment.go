package source

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

// comments returns the comment mark and the number of lines to skip that make
// DuckDB read the file as Spark does, given the line of the first row. In Spark
// a comment is a whole line. DuckDB also cuts a row at the mark, so it is told
// of the mark only if comments lie among the rows.
func (d dialect) comments(ctx context.Context, file files.File, compression, encoding string, first int) (mark string, skip int, err error) {
	if d.comment == "" {
		return "", first, nil
	}
	var above, among, markedRow int
	err = withContent(ctx, file, compression, func(in io.Reader) error {
		lines := bufio.NewScanner(decoders[encoding].NewDecoder().Reader(in))
		lines.Buffer(nil, maxLineBytes)
		quoted := false
		for n := 0; lines.Scan(); n++ {
			line := lines.Text()
			switch comment := !quoted && strings.HasPrefix(line, d.comment); {
			case comment && n < first:
				above++
			case comment:
				among++
			case n >= first:
				var marked bool
				if marked, quoted = d.findMark(line, quoted); marked && markedRow == 0 {
					markedRow = n + 1
				}
			}
		}
		return lines.Err()
	})
	switch {
	case err != nil || among == 0:
		return "", first, err
	case markedRow > 0:
		return "", 0, fault.QueryFailed.Errorf("Line %d of %s has the comment mark in a value, and the file has comments among its rows. "+
			"Put the value in quotes, or move the comments above the first row.", markedRow, fault.Name(file.Name))
	}
	return d.comment, first - above, nil
}

// findMark reports whether a line has the comment mark outside quotes, and
// whether it ends inside them.
func (d dialect) findMark(line string, quoted bool) (found, stillQuoted bool) {
	for i := 0; i < len(line); i++ {
		switch c := line[i : i+1]; {
		case c == d.quote:
			quoted = !quoted
		case c == d.escape && quoted:
			i++
		case c == d.comment && !quoted:
			found = true
		}
	}
	return found, quoted
}
