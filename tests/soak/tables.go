package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

const schema = "main.soak"

func (c *client) createTable(name string) *ledger {
	c.insist(c.statement("CREATE TABLE IF NOT EXISTS %s.%s (id bigint, text varchar)", schema, name))
	return &ledger{name: schema + "." + name}
}

func (c *client) createSharedTables() {
	c.story, c.gentle = "the start", true
	c.openSession()
	c.insist(c.statement("CREATE TABLE %s.contested AS %s", schema, batchAt(1e6*clientSpacing).query()))
	c.insist(c.session.End)
}

func (c *client) createOwnTables() {
	c.story, c.gentle = "the start", false
	c.openSession()
	c.shared, c.contested = c.createTable("shared"), c.createTable("contested")
	c.own, c.source = c.createTable(fmt.Sprint("own", c.number)), c.createTable(fmt.Sprint("source", c.number))
	c.createTable(fmt.Sprint("sink", c.number))
	c.contested.contested = true
	c.folder = &ledger{name: fmt.Sprintf("/out%d.%s", c.number, pick(c, "parquet", "csv", "json"))}
}

func (c *client) dropTables() {
	c.openSession()
	c.insist(c.statement("DROP SCHEMA %s CASCADE", schema))
	c.insist(c.session.End)
}

// removeOwnFiles removes what no call can. Whatever else is left in the files folder is a leak.
func (c *client) removeOwnFiles() {
	for _, name := range []string{c.folder.name, c.streamLocation()} {
		c.check(os.RemoveAll(c.server.path("files" + name)))
	}
}

func (c *client) checkTable(l *ledger) {
	ids, _ := c.readTable(l.name)
	c.audit(l, ids)
}

func (c *client) changeTable(l *ledger) {
	if held := l.held(); len(held) > 2 && !l.temporary && c.IntN(3) > 0 {
		oldest := held[0]
		if answered, conflict := c.change(c.statement("DELETE FROM %s WHERE id BETWEEN %d AND %d", l.name, oldest, oldest+batchSpacing-1)); !answered {
			l.fates[oldest] = mayVanish
		} else if !conflict {
			delete(l.fates, oldest)
		}
	} else {
		c.writeTable(l, l.contested || l != c.shared && c.IntN(4) == 0)
	}
	c.checkTable(l)
}

// writeTable writes by a statement, by an ingest, or from a frame.
func (c *client) writeTable(l *ledger, overwrite bool) {
	c.write(l, overwrite, func(ctx context.Context, batch span) error {
		verb, ifExists := "INTO", flightsql.TableDefinitionOptionsTableExistsOptionAppend
		if overwrite {
			verb, ifExists = "OVERWRITE", flightsql.TableDefinitionOptionsTableExistsOptionReplace
		}
		switch way := c.IntN(3); {
		case way == 0:
			return c.statement("INSERT %s %s %s", verb, l.name, batch.query())(ctx)
		case way == 1 && !l.temporary:
			return c.save(ctx, batch, stillframe.Target{Table: l.name}, overwrite)
		}
		into := &flightsql.ExecuteIngestOpts{Table: l.name, Temporary: l.temporary, TableDefinitionOptions: &flightsql.TableDefinitionOptions{
			IfNotExist: flightsql.TableDefinitionOptionsTableNotExistOptionFail, IfExists: ifExists,
		}}
		if !l.temporary {
			into.Schema, into.Table = new(path.Ext(schema)[1:]), path.Ext(l.name)[1:]
		}
		// Else gRPC may replay a part of the rows as if they were all: see Session.Upload.
		_, err := c.sql.ExecuteIngest(c.inSession(ctx), batch.batches(), into, grpc.MaxRetryRPCBufferSize(0))
		return err
	})
}

func (c *client) save(ctx context.Context, batch span, target stillframe.Target, overwrite bool) error {
	rows, err := c.session.Define(ctx, batch.plan())
	if target.Mode = "append"; overwrite {
		target.Mode = "overwrite"
	}
	if err == nil {
		_, err = rows.Write(ctx, target)
	}
	return err
}

func (c *client) changeFolder() {
	overwrite := c.IntN(3) == 0
	c.write(c.folder, overwrite, func(ctx context.Context, batch span) error {
		return c.save(ctx, batch, stillframe.Target{Path: c.folder.name}, overwrite)
	})
	c.checkFolder()
}

// checkFolder reads again after an error if an overwrite may have been under way, which a folder's reader does not survive.
func (c *client) checkFolder() {
	ids, class := c.read(stillframe.Read(c.folder.name), "PATH_NOT_FOUND", "QUERY_FAILED")
	if class != "" && slices.Contains(slices.Collect(maps.Values(c.folder.fates)), mayReplace) {
		ids, class = c.read(stillframe.Read(c.folder.name), "PATH_NOT_FOUND")
	}
	c.require(class != "QUERY_FAILED", "%s cannot be read", c.folder.name)
	c.audit(c.folder, ids)
}
