package cacheengine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/delta"
	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/source"
	"github.com/stillframe-dev/stillframe/lineage"
)

var errReadsStream = fault.InvalidPlan.Errorf("This frame is a stream, so it has no rows of its own. Start it with writeStream.foreachBatch, and work on each batch there.")

// stream binds the stream op.
func (b binder) stream(plan *lineage.Plan) (*lineage.Frame, error) {
	var args struct {
		Name, Path, Format string
		Options            TextOptions
	}
	err := plan.Decode(&args)
	if err != nil {
		return nil, err
	}
	if (args.Name == "") == (args.Path == "") || args.Format != "" && !strings.EqualFold(args.Format, "delta") {
		return nil, fault.InvalidPlan.Errorf("A stream reads a Delta table. Give its name, or its path and the format delta.")
	}
	for name := range args.Options {
		// These two bound the memory of Spark's batches. Ours stream and spill.
		if !strings.EqualFold(name, "maxFilesPerTrigger") && !strings.EqualFold(name, "maxBytesPerTrigger") {
			return nil, fault.InvalidPlan.Errorf("A stream does not take the option %s. It reads the whole table, and then what is appended.", fault.Name(name))
		}
	}
	var table lineage.Table
	var name []string
	if args.Path != "" {
		table.Path, err = b.session.engine.cleanPath(args.Path)
	} else if name, err = expr.SplitName(args.Name); err == nil {
		if b.session.isTemporary(name) {
			return nil, fault.InvalidPlan.Errorf("%s is temporary, and only a Delta table can be read as a stream.", fault.Name(args.Name))
		}
		table, err = b.session.locate(name)
	}
	if err != nil {
		return nil, err
	}
	tables := b.session.newOpenTables()
	defer tables.close()
	snapshot, err := tables.open(b.ctx, b.conn, table)
	if err != nil {
		return nil, err
	}
	frame := lineage.NewFrame(plan.Op, &lineage.Stream{Table: table, Defined: snapshot.Version}, snapshot.Columns)
	if frame.Detail, frame.Streaming = table.String(), true; table.Name != nil {
		frame.Qualifiers = slices.Repeat([]string{table.String()}, len(frame.Columns))
	}
	return frame, nil
}

// head returns the latest version of a batch's table, if it is still the table that the stream began with.
func (o *openTables) head(ctx context.Context, conn *duck.Conn, batch *lineage.Batch) (*delta.Snapshot, error) {
	head, err := o.open(ctx, conn, batch.Table)
	if err == nil && batch.TableID != "" && (head.ID != batch.TableID || head.Version < batch.Through) {
		return nil, fault.QueryFailed.Errorf("%s is not the table that this stream has been reading: it was dropped and made again, or the checkpoint is another stream's. %s",
			fault.Name(batch.String()), startAgain)
	}
	return head, err
}

// openBatch returns the table with only a batch's rows.
func (o *openTables) openBatch(ctx context.Context, conn *duck.Conn, batch *lineage.Batch) (rows *delta.Snapshot, _ []*delta.Add, _ error) {
	if _, err := o.head(ctx, conn, batch); err != nil {
		return nil, nil, err
	}
	place, _, err := o.session.deltaTable(batch.Table)
	if err != nil {
		return nil, nil, err
	}
	o.done = append(o.done, place.Release)
	if batch.After < 0 {
		rows, err = place.Snapshot(ctx, conn, &batch.Through)
	} else {
		rows, err = place.Appended(ctx, conn, batch.After, batch.Through)
	}
	if err != nil {
		return nil, nil, explainMissing(batch.Table, err)
	}
	contents, err := rows.Contents()
	if err != nil {
		return nil, nil, err
	}
	// A program that restarts after a column was added or renamed has the new columns, and
	// must be able to replay an older batch. Files outlast such changes, but not an overwrite.
	if batch.Defined > batch.Through {
		if later, err := place.Appended(ctx, conn, batch.Through, batch.Defined); err == nil {
			rows = later.Only(contents.Files)
		}
	}
	return rows, contents.Files, nil
}

func (r *run) scanBatch(ctx context.Context, conn *duck.Conn, frame *lineage.Frame, batch *lineage.Batch) (source.Scan, error) {
	rows, _, err := r.tables.openBatch(ctx, conn, batch)
	if err != nil {
		return source.Scan{}, err
	}
	sql, err := r.tables.scan(ctx, conn, batch.Table, rows, frame.Columns)
	return source.Scan{SQL: sql, Version: fmt.Sprint(batch.TableID, "/", batch.After, "-", batch.Through, r.tables.restriction(batch.Table))}, err
}

// look runs act with a view of the tables as they are now. It reads only their
// logs, and is none of the user's queries: those must not make a stream fail.
func (st *stream) look(act func(*openTables, *duck.Conn) error) error {
	conn, err := st.session.conn()
	if err != nil {
		return err
	}
	defer conn.Close()
	tables := st.session.newOpenTables()
	defer tables.close()
	return act(tables, conn)
}
