package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
	"github.com/stillframe-dev/stillframe/internal/shell"
	"github.com/stillframe-dev/stillframe/server/status"
)

// listing holds the flags of a command that prints a list.
type listing struct {
	Connection connection `embed:""`
	Format     string     `enum:"table,json" default:"table" env:"-" help:"A table, or one JSON object on each line."`
}

// table says how to print items for a person. Its numbers come last.
type table[Item any] struct {
	texts, numbers []string
	cells          func(item Item, now time.Time) []string
}

func list[Item any](ctx context.Context, l listing, out io.Writer, fetch func(*stillframe.Session, context.Context) ([]Item, error), t table[Item]) error {
	return l.Connection.connected(ctx, func(_ *stillframe.Client, session *stillframe.Session) error {
		items, err := fetch(session, ctx)
		if err != nil {
			return err
		}
		if l.Format == "json" {
			for _, item := range items {
				if err := json.NewEncoder(out).Encode(item); err != nil {
					return err
				}
			}
			return nil
		}
		rows, now := make([][]string, len(items)), time.Now()
		for i, item := range items {
			rows[i] = t.cells(item, now)
		}
		return shell.PrintTable(out, append(t.texts, t.numbers...), len(t.texts), rows)
	})
}

type sessionsCommand struct {
	Listing listing `embed:""`
}

func (c *sessionsCommand) Run(ctx context.Context, out io.Writer) error {
	return list(ctx, c.Listing, out, (*stillframe.Session).ListSessions, table[stillframe.SessionInfo]{
		texts: []string{"session", "user"}, numbers: []string{"calls", "frames", "snapshots", "size", "age", "idle", "time left"},
		cells: func(s stillframe.SessionInfo, now time.Time) []string {
			return []string{
				status.ShortID(s.ID), s.User, humanize.Comma(s.Calls), humanize.Comma(s.Frames), humanize.Comma(s.Snapshots), status.Size(s.Bytes),
				status.Span(s.Opened, now), status.Span(s.LastUsed, now), status.Span(now, s.ExpiresAt),
			}
		},
	})
}

type snapshotsCommand struct {
	Listing listing `embed:""`
}

func (c *snapshotsCommand) Run(ctx context.Context, out io.Writer) error {
	return list(ctx, c.Listing, out, (*stillframe.Session).ListSnapshots, table[stillframe.SnapshotInfo]{
		texts: []string{"session", "user", "frame", "kind", "held in"}, numbers: []string{"rows", "size", "reads", "age", "time left"},
		cells: func(s stillframe.SnapshotInfo, now time.Time) []string {
			return []string{
				status.ShortID(s.Session), s.User, cmp.Or(s.Name, s.Frame), s.Kind, status.Place(s.InMemory, s.Cluster),
				humanize.Comma(s.Rows), status.Size(s.Bytes), humanize.Comma(s.Reads), status.Span(s.Created, now), status.Span(now, s.ExpiresAt),
			}
		},
	})
}

type endSessionCommand struct {
	Connection connection `embed:""`
	ID         string     `arg:"" help:"Its id, as the sessions command or the status page shows it."`
}

func (c *endSessionCommand) Run(ctx context.Context, out io.Writer) error {
	return c.Connection.connected(ctx, func(_ *stillframe.Client, session *stillframe.Session) error {
		id, err := session.Terminate(ctx, c.ID)
		if err == nil {
			_, err = fmt.Fprintln(out, "Ended session", id)
		}
		return err
	})
}
