package shell

import (
	"regexp"
	"strings"
)

// token matches what opens a quote, or else a whole word, inside which neither
// the E of an escape string nor a dollar sign opens one.
var token = regexp.MustCompile(`^(?s:[eE]'|\$(?:[\pL_][\pL\pN_]*)?\$|[\pL\pN_][\pL\pN_$]*|.)`)

type statement struct {
	text string
	line int // of its first token, from 1
}

// splitter cuts lines of SQL at the semicolons outside quotes and comments.
type splitter struct {
	line  int // how many lines it was fed
	start int // the line of the open statement, or 0 if none has begun
	text  strings.Builder

	closer   string // what ends the open quote
	escapes  bool   // whether a backslash escapes in it
	comments int    // the depth of block comments
	opened   int    // the line of the outermost one
}

// feed takes a line with its line break, and returns the statements that end in it.
func (s *splitter) feed(line string) (ended []statement) {
	s.line++
	for line != "" {
		if line[0] == ';' && s.closer == "" && s.comments == 0 {
			ended, line = append(ended, s.finish()...), line[1:]
			continue
		}
		length := s.scan(line)
		if s.start != 0 {
			s.text.WriteString(line[:length])
		}
		line = line[length:]
	}
	return ended
}

// scan moves over the front of rest, and returns how many bytes it took.
func (s *splitter) scan(rest string) int {
	switch {
	case s.closer != "":
		return s.scanQuoted(rest)
	case strings.HasPrefix(rest, "/*"):
		if s.comments++; s.comments == 1 {
			s.opened = s.line
		}
		return 2
	case s.comments > 0 && strings.HasPrefix(rest, "*/"):
		s.comments--
		return 2
	case s.comments > 0, strings.ContainsAny(rest[:1], " \t\r\n\f"):
		return 1
	case strings.HasPrefix(rest, "--"):
		if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
			return end
		}
		return len(rest)
	}
	if s.start == 0 {
		s.start = s.line
	}
	next := token.FindString(rest)
	if s.escapes = strings.EqualFold(next, "e'"); s.escapes {
		s.closer = "'"
	} else if next == "'" || next == `"` || next == "`" || len(next) > 1 && next[0] == '$' {
		s.closer = next
	}
	return len(next)
}

func (s *splitter) scanQuoted(rest string) int {
	if s.escapes && (rest[0] == '\\' || strings.HasPrefix(rest, "''")) {
		return min(2, len(rest))
	}
	if !strings.HasPrefix(rest, s.closer) {
		return 1
	}
	length := len(s.closer)
	s.closer = ""
	return length
}

// open reports whether a statement or a comment has begun and not ended.
func (s *splitter) open() bool { return s.start != 0 || s.comments > 0 }

// finish ends the open statement, and returns it if there is one. A comment that
// was never closed counts as one, so that what it swallowed is not skipped silently.
func (s *splitter) finish() []statement {
	defer func() { *s = splitter{line: s.line} }()
	switch {
	case s.start != 0:
		return []statement{{strings.TrimSpace(s.text.String()), s.start}}
	case s.comments > 0:
		return []statement{{"SELECT /*", s.opened}}
	}
	return nil
}
