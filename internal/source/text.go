package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

const headBytes = 256 << 10

// encodings holds DuckDB's names for encodings, by their usual names without
// punctuation. Its Latin-1 refuses the bytes in which Windows-1252 differs.
var encodings = map[string]string{
	"utf8": "utf-8", "utf8sig": "utf-8", "ascii": "utf-8", "usascii": "utf-8", "utf16": "utf-16", "utf16le": "utf-16",
	"latin1": "latin-1", "iso88591": "latin-1", "windows1252": "latin-1", "cp1252": "latin-1",
}

var decoders = map[string]encoding.Encoding{
	"utf-8":   unicode.UTF8BOM,
	"utf-16":  unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"latin-1": charmap.ISO8859_1,
}

// head is the start of a text file.
type head struct {
	text     string
	whole    bool // the file ends with it
	encoding string
}

func readHead(ctx context.Context, file files.File, opts options) (head, error) {
	name := opts.or("encoding", "utf-8")
	h := head{encoding: encodings[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))]}
	if h.encoding == "" {
		return h, fault.InvalidPlan.Errorf("The encoding %s is not supported. Use UTF-8, UTF-16LE or ISO-8859-1.", fault.Name(name))
	}
	var data []byte
	compression := opts.compression(file)
	err := withContent(ctx, file, compression, func(in io.Reader) (err error) {
		if data, err = io.ReadAll(io.LimitReader(in, headBytes)); err == nil && compression != "none" {
			// DuckDB takes a zstd stream that is cut short for a whole one, and checks no checksum.
			_, err = io.Copy(io.Discard, in)
		}
		return err
	})
	if err != nil {
		return h, err
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) {
		h.encoding = "utf-16"
	}
	text, err := decoders[h.encoding].NewDecoder().Bytes(data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return h, fault.QueryFailed.Errorf("%s is not %s text. Check the format and the options encoding and compression, or save it as UTF-8.",
			fault.Name(file.Name), strings.ToUpper(h.encoding))
	}
	h.text, h.whole = string(text), len(data) < headBytes
	return h, nil
}

// withContent calls read with the file's bytes, decompressed.
func withContent(ctx context.Context, file files.File, compression string, read func(io.Reader) error) error {
	raw, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = raw.Close() }()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	var in io.Reader = raw
	switch compression {
	case "gzip":
		in, err = gzip.NewReader(raw)
	case "zstd":
		in, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1)) // with no goroutines to stop
	}
	if err == nil {
		err = read(in)
	}
	if err != nil && ctx.Err() == nil {
		return fault.QueryFailed.Errorf("%s is damaged, cut short, or not compressed as its name or the option compression says.", fault.Name(file.Name))
	}
	return context.Cause(ctx)
}

var (
	csvLine    = regexp.MustCompile(`CSV Error on Line: (\d+)`)
	csvFile    = regexp.MustCompile(`(?m)^  file = (.*)$`)
	csvSpaces  = regexp.MustCompile(`Original Line: \s+\nExpected`)
	csvColumns = regexp.MustCompile(`(?m)^Expected Number of Columns: (\d+) Found: (\d+)`)
	// duckAdvice is where DuckDB's message turns to options that are not ours.
	duckAdvice = regexp.MustCompile(`(?s)(\n|Try |Possible ).*`)
)

// explain rewords an error that DuckDB raised while it read the table's text.
func (t *table) explain(err error) error {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || e.Class == fault.LimitExceeded {
		return err
	}
	place := t.name
	if file := csvFile.FindStringSubmatch(e.Message); file != nil {
		place = fault.Name(file[1])
	}
	if line := csvLine.FindStringSubmatch(e.Message); line != nil {
		place = "Line " + line[1] + " of " + place
	}
	says := func(text string) bool { return strings.Contains(e.Message, text) }
	switch counts := csvColumns.FindStringSubmatch(e.Message); {
	case says("Invalid unicode"), says("not latin-1 encoded"), says("not utf-16 encoded"):
		return fault.QueryFailed.Errorf("%s is not in the expected encoding. Set the option encoding (UTF-8, UTF-16LE or ISO-8859-1), or save it as UTF-8.", place)
	case counts != nil && csvSpaces.MatchString(e.Message):
		return fault.QueryFailed.Errorf("%s holds only spaces. Remove it, or set the option mode to DROPMALFORMED.", place)
	case counts != nil:
		return fault.QueryFailed.Errorf("%s does not have the %s fields of the first row. Check the options sep, quote, comment and skipRows, "+
			"or set mode to PERMISSIVE (pads and cuts such rows) or DROPMALFORMED.", place, counts[1])
	case says("unterminated quote"):
		return fault.QueryFailed.Errorf("%s has a quote that is not closed or not escaped. The file may be cut short; if not, set the option quote or escape.", place)
	case says("in struct auto-detected in JSON"):
		return fault.QueryFailed.Errorf("%s has a nested object whose keys differ only in case, which a struct cannot hold. Rename one of the keys.", place)
	case says("Maximum line size"):
		return fault.LimitExceeded.Errorf("%s is longer than %d bytes, or opens a quote that is never closed.", place, maxLineBytes)
	case says("state machine reached an invalid state"):
		return fault.QueryFailed.Errorf("%s has mixed line endings or a stray quote. Save it with one kind of line ending, "+
			"or set the option quote, escape or mode.", place)
	}
	return fault.QueryFailed.Errorf("%s cannot be read: %s", place, fault.Clip(strings.TrimSpace(duckAdvice.ReplaceAllString(e.Message, "")), 400))
}
