package status

import (
	"fmt"
	"html/template"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

var formats = template.FuncMap{
	"count": humanize.Comma, "plural": english.Plural, "size": Size, "span": Span, "short": ShortID, "place": Place, "clip": clip,
	"int64":   func(n int) int64 { return int64(n) },
	"percent": func(done float64) int { return int(100 * done) },
}

// Size writes a number of bytes for people.
func Size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Span writes the time from one moment to another in its two largest units.
func Span(from, to time.Time) string {
	if from.IsZero() {
		return "unknown"
	}
	switch s := int(max(to.Sub(from), 0).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm %02ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh %02dm", s/3600, s/60%60)
	default:
		return fmt.Sprintf("%dd %02dh", s/86400, s/3600%24)
	}
}

// ShortID returns enough of a session's id to tell it from the others.
func ShortID(id string) string { return id[:min(len(id), 12)] }

// Place says where a whole read of a snapshot would come from.
func Place(inMemory bool, cluster string) string {
	if inMemory {
		return "memory"
	} else if cluster != "" {
		return "cluster " + cluster
	}
	return "file"
}

func clip(limit int, text string) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
