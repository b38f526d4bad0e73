package duck

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/quote"
)

var (
	errNotText = fault.InvalidPlan.Errorf("The text is not valid UTF-8.")

	raised        = regexp.MustCompile(`(?s)^\[(` + string(fault.SourceSchemaChanged) + `)\] (.*)`)
	missingColumn = regexp.MustCompile(`does not have a column named|Referenced (column|table) .* not found|Could not find key .* in struct`)
)

// SchemaChanged returns an expression that fails the query with
// SOURCE_SCHEMA_CHANGED, if the query uses its value. It stands in for a column
// that a source has lost.
func SchemaChanged(message string) string {
	return "error(" + quote.String(fault.SourceSchemaChanged.Errorf("%s", message).Error()) + ")"
}

// failure turns one of DuckDB's errors into one for the client.
func (c *Conn) failure(ctx context.Context, text string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// With errors_as_json, the message comes apart from the excerpt of our SQL.
	var detail struct {
		Type    string `json:"exception_type"`
		Message string `json:"exception_message"`
	}
	if start := strings.IndexByte(text, '{'); start < 0 || json.Unmarshal([]byte(text[start:]), &detail) != nil {
		detail.Message, _, _ = strings.Cut(text, "\n\nLINE ")
	}
	message, _, _ := strings.Cut(c.db.redact(detail.Message), "\nStack Trace:")
	message = strings.TrimSpace(message)

	if match := raised.FindStringSubmatch(message); match != nil {
		return fault.Class(match[1]).Errorf("%s", match[2])
	}
	switch {
	case detail.Type == "Out of Memory":
		return fault.LimitExceeded.Errorf("The query needs more memory or spill space than the server has. " +
			"Work on fewer rows or columns at once, or ask the operator to raise --memory.")
	case detail.Type == "IO" && strings.Contains(message, "No space left on device"):
		return fault.ErrDiskFull
	case strings.Contains(message, "max_expression_depth"):
		return fault.LimitExceeded.Errorf("The query nests too deeply. Cut its lineage with cache or checkpoint, or flatten its expressions.")
	case detail.Type == "Binder" && missingColumn.MatchString(message):
		return fault.UnresolvedColumn.Errorf("%s", message)
	case detail.Type == "Binder", detail.Type == "Parser", detail.Type == "Catalog":
		return fault.InvalidPlan.Errorf("%s", message)
	case detail.Type == "Permission":
		return fault.PermissionDenied.Errorf("The query tried to open a file outside the server's files folder.")
	}
	return fault.QueryFailed.Errorf("%s", message)
}
