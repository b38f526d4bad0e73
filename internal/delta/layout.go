package delta

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// layout is the JSON of a DataType that describes a data file: its nesting, names
// and field ids, its types, and which of its timestamps have a zone. The zero layout
// is that of a file which was not looked at.
type layout = unique.Handle[string]

// maxInspected is the most files whose footers are read only to get a better plan.
const maxInspected = 256

// plainName matches the names that DuckDB gives a file's columns unchanged.
var plainName = regexp.MustCompile(`^[\w-]+$`)

// isPlain reports whether a file's columns can be selected by their own names:
// none is nested, and none clashes with another or with one that DuckDB adds.
func isPlain(stored DataType) bool {
	taken := map[string]bool{"file_index": true, "file_row_number": true, "filename": true}
	for _, field := range stored.Fields {
		name := strings.ToLower(field.Name)
		if taken[name] || !plainName.MatchString(name) || slices.Contains([]string{"struct", "array", "map"}, field.Type.Name) {
			return false
		}
		taken[name] = true
	}
	return true
}

// needsLayouts reports whether DuckDB cannot be left to match the files' columns
// to the table's. It would take an INT96 timestamp to be in the session's zone,
// fail on a struct with none of the present members, and miss nested field ids.
func (s *Snapshot) needsLayouts() bool {
	return s.mapping() == "id" || slices.ContainsFunc(s.Columns, func(c types.Column) bool {
		return c.Type.Contains(types.Struct, types.Timestamp, types.TimestampTZ)
	})
}

func (s *Snapshot) layoutOf(ctx context.Context, add *Add, key dataFile, local string) (layout, error) {
	found, ok := s.table.tables.layouts.Get(key)
	if ok {
		return found, nil
	}
	describe := func(reader *file.Reader) error {
		stored := reader.MetaData().Schema
		manifest, err := pqarrow.NewSchemaManifest(stored, nil, &pqarrow.ArrowReadProperties{})
		if err != nil {
			return err
		}
		text, err := json.Marshal(storedStruct(stored, manifest.Fields))
		found = unique.Make(string(text))
		return err
	}
	object, err := Disk.open(ctx, local)
	if err == nil {
		err = useParquet(object, describe)
	}
	if isMissing(err) {
		return found, fault.PathNotFound.Errorf("Version %d of %s needs the file %s, which is gone. If VACUUM removed it, read a later version.",
			s.Version, s.table.name(), fault.Name(decodePath(add.Path)))
	} else if fault.PermissionDenied.Is(err) {
		return found, err
	} else if err != nil {
		return found, s.table.damaged("its file %s cannot be read as Parquet", fault.Name(decodePath(add.Path)))
	}
	s.table.tables.layouts.Add(key, found)
	return found, nil
}

func storedStruct(stored *schema.Schema, members []pqarrow.SchemaField) DataType {
	t := DataType{Name: "struct"}
	for _, member := range members {
		field := Field{Name: member.Field.Name, Type: storedType(stored, member)}
		text, _ := member.Field.Metadata.GetValue("PARQUET:field_id")
		if id, err := strconv.Atoi(text); err == nil && id >= 0 {
			field.Metadata = map[string]any{mappingIDKey: id}
		}
		t.Fields = append(t.Fields, field)
	}
	return t
}

func storedType(stored *schema.Schema, node pqarrow.SchemaField) DataType {
	switch t := node.Field.Type.(type) {
	case *arrow.StructType:
		return storedStruct(stored, node.Children)
	case *arrow.MapType:
		entry := node.Children[0].Children
		return DataType{Name: "map", Key: new(storedType(stored, entry[0])), Element: new(storedType(stored, entry[1]))}
	case *arrow.ListType:
		return DataType{Name: "array", Element: new(storedType(stored, node.Children[0]))}
	case *arrow.TimestampType:
		if t.TimeZone == "" || stored.Column(node.ColIndex).PhysicalType() == parquet.Types.Int96 {
			return DataType{Name: "timestamp_ntz"}
		}
		return DataType{Name: "timestamp"}
	}
	return DataType{Name: "stored " + node.Field.Type.String()}
}

// locate returns what a data file has for a field, among the members of a struct.
func (s *Snapshot) locate(field Field, stored []Field) (Field, bool) {
	at := fieldIndex(stored, field.PhysicalName(s.Mapped()))
	if s.mapping() == "id" && slices.ContainsFunc(stored, hasID) {
		id, _ := field.Metadata[mappingIDKey].(json.Number)
		at = slices.IndexFunc(stored, func(f Field) bool { return f.Metadata[mappingIDKey] == id })
	}
	if at < 0 {
		return Field{}, false
	}
	return stored[at], true
}

func hasID(f Field) bool { return f.Metadata[mappingIDKey] != nil }
