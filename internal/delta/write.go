package delta

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// Write is rows to put in a table.
type Write struct {
	// Query is one SELECT with columns named by position. It runs again if
	// another writer changes the table's schema meanwhile.
	Query       string
	Columns     []types.Column
	Mode        string // error, append, overwrite or ignore
	PartitionBy []string
	// ByPosition matches columns by their order, and implies Assign.
	ByPosition bool
	// Assign casts values as SQL's INSERT does. Otherwise a type may only widen.
	Assign bool
	// Declared keeps the NotNull of new columns. Otherwise they are nullable.
	Declared bool
	Options  map[string]string
	// Read is the version of this very table that Query reads, if any. An
	// overwrite fails if the table's rows have changed since.
	Read *Snapshot
}

// writeModes has the name that each mode has in the history.
var writeModes = map[string]string{"error": "ErrorIfExists", "append": "Append", "overwrite": "Overwrite", "ignore": "Ignore"}

// Write adds rows to the table or replaces its rows, and creates it if there is none.
func (t *Table) Write(ctx context.Context, conn *duck.Conn, w Write) (Written, error) {
	options, err := parseWriteOptions(w.Options)
	if err != nil {
		return Written{}, err
	}
	if writeModes[w.Mode] == "" {
		return Written{}, fault.InvalidPlan.Errorf("There is no mode %s. Use error, append, overwrite or ignore.", fault.Name(w.Mode))
	}
	return t.change(ctx, conn, func(base *Snapshot, d *draft) (*proposal, error) {
		if base != nil && w.Mode == "error" {
			return nil, fault.AlreadyExists.Errorf("The table %s already exists. Use the mode append or overwrite.", t.name())
		}
		if done, err := options.committedIn(base); done || err != nil || base != nil && w.Mode == "ignore" {
			return nil, err
		}
		if w.Read == nil {
			w.Read = base // and stays so if the write is prepared again
		}
		return t.prepareWrite(ctx, conn, base, d, w, options)
	})
}

func (t *Table) prepareWrite(ctx context.Context, conn *duck.Conn, base *Snapshot, d *draft, w Write, options writeOptions) (*proposal, error) {
	def, err := t.defineFor(base, w, options)
	if err != nil {
		return nil, err
	}
	layout, err := def.fileLayout(options.compression)
	if err != nil {
		return nil, err
	}
	partitionBy, err := json.Marshal(def.metadata.PartitionColumns)
	if err != nil {
		return nil, err
	}
	overwrites := base != nil && w.Mode == "overwrite"
	p := &proposal{
		info: commitInfo{
			Operation: "WRITE", Parameters: map[string]string{"mode": writeModes[w.Mode], "partitionBy": string(partitionBy)},
			IsBlindAppend: !overwrites, UserMetadata: options.userMetadata,
		},
		stillHolds: func(latest *Snapshot) error {
			if done, err := options.committedIn(latest); err != nil {
				return err
			} else if done {
				return errOvertaken
			} else if overwrites {
				return t.checkSameRows(base, latest)
			}
			return nil
		},
	}
	if w.Declared {
		p.info.Operation = "CREATE TABLE"
	}
	if p.actions, err = def.actions(base); err != nil {
		return nil, err
	}
	if options.txn != nil {
		p.actions = append(p.actions, Action{Txn: options.txn})
	}
	if overwrites {
		if err := base.checkRemovable(); err != nil {
			return nil, err
		}
		if err := t.checkSameRows(w.Read, base); err != nil {
			return nil, err
		}
		contents, err := base.Contents()
		if err != nil {
			return nil, err
		}
		p.actions = append(p.actions, removals(contents.Files)...)
	}
	err = d.store(ctx, conn, layout, w.Query, w.Columns, conformer{byPosition: w.ByPosition, assign: w.Assign || w.ByPosition})
	p.rows = d.rows
	return p, err
}

// checkSameRows fails an overwrite that would destroy rows which its author never saw.
func (t *Table) checkSameRows(seen, latest *Snapshot) error {
	before, err := seen.Contents()
	if err != nil {
		return err
	}
	now, err := latest.Contents()
	if err != nil {
		return err
	}
	if len(now.Files) != len(before.Files) || !now.holdsAll(before.Files) {
		return fault.QueryFailed.Errorf("Another writer changed the rows of %s during this overwrite, so nothing was written. "+
			"Run it again if it should replace those rows too.", t.name())
	}
	return nil
}

// defineFor returns the definition that the table has after a write.
func (t *Table) defineFor(base *Snapshot, w Write, options writeOptions) (*definition, error) {
	def, err := definitionOf(base)
	if err != nil {
		return nil, err
	}
	switch {
	case base == nil || w.Mode == "overwrite" && options.overwriteSchema:
		def.schema.Fields = nil
		if err = def.add(&def.schema, "", w.Columns, w.Declared); err == nil {
			err = def.partitionBy(w.PartitionBy)
		}
	case len(w.PartitionBy) > 0 && !slices.EqualFunc(w.PartitionBy, base.PartitionBy, strings.EqualFold):
		err = fault.InvalidPlan.Errorf("The table %s is partitioned by [%s], not by [%s]. Leave partitionBy out, or overwrite the table with the option overwriteSchema.",
			t.name(), fault.Names(base.PartitionBy), fault.Names(w.PartitionBy))
	case options.mergeSchema && !w.ByPosition:
		err = def.merge(&def.schema, "", types.StructOf(w.Columns...))
	}
	if err == nil && !w.ByPosition {
		err = t.checkNoDefaults(def, w.Columns)
	}
	if err != nil {
		return nil, err
	}
	return def, t.checkNoRules(def)
}

const defaultCompression = "snappy"

// compressions has DuckDB's name for each of Spark's codecs that Delta's readers share.
var compressions = map[string]string{
	"snappy": "snappy", "zstd": "zstd", "gzip": "gzip", "lz4": "lz4_raw", "lz4_raw": "lz4_raw", "none": "uncompressed", "uncompressed": "uncompressed",
}

type writeOptions struct {
	mergeSchema, overwriteSchema bool
	txn                          *Txn
	userMetadata, compression    string
}

func parseWriteOptions(given map[string]string) (writeOptions, error) {
	options := writeOptions{compression: defaultCompression}
	txn := Txn{Version: -1, LastUpdated: time.Now().UnixMilli()}
	for name, value := range given {
		var err error
		valid, wanted := true, "true or false"
		switch strings.ToLower(name) {
		case "mergeschema":
			options.mergeSchema, err = strconv.ParseBool(strings.ToLower(value))
		case "overwriteschema":
			options.overwriteSchema, err = strconv.ParseBool(strings.ToLower(value))
		case "txnappid":
			txn.AppID, valid, wanted = value, value != "", "a name"
		case "txnversion":
			txn.Version, err = strconv.ParseInt(value, 10, 64)
			valid, wanted = txn.Version >= 0, "a whole number from 0 up"
		case "usermetadata":
			options.userMetadata = value
		case "compression":
			options.compression, valid = compressions[strings.ToLower(value)]
			wanted = "snappy, zstd, gzip, lz4 or none"
		default:
			return options, fault.InvalidPlan.Errorf("Writing a Delta table has no option %s. "+
				"There are mergeSchema, overwriteSchema, txnAppId, txnVersion, userMetadata and compression.", fault.Name(name))
		}
		if err != nil || !valid {
			return options, fault.InvalidPlan.Errorf("The option %s takes %s, not %s.", fault.Name(name), wanted, fault.Name(value))
		}
	}
	if (txn.AppID != "") != (txn.Version >= 0) {
		return options, fault.InvalidPlan.Errorf("The options txnAppId and txnVersion work only together. Set both.")
	} else if txn.AppID != "" {
		options.txn = &txn
	}
	return options, nil
}

// committedIn reports whether a version already has the write's transaction, or a later one.
func (o writeOptions) committedIn(s *Snapshot) (bool, error) {
	if o.txn == nil || s == nil {
		return false, nil
	}
	contents, err := s.Contents()
	if err != nil {
		return false, err
	}
	last := contents.Txns[o.txn.AppID]
	return last != nil && last.Version >= o.txn.Version, nil
}
