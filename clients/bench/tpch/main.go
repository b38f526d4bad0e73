// Command tpch writes TPC-H tables as Parquet files into a new folder, with the
// 22 queries as the list in queries.json.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/quote"
)

type command struct {
	Scale  float64  `default:"1" help:"Scale factor."`
	Folder string   `arg:"" type:"path" help:"Folder to make."`
	Tables []string `arg:"" enum:"customer,lineitem,nation,orders,part,partsupp,region,supplier" help:"Tables to write."`
}

func main() {
	cli := kong.Parse(&command{}, kong.Description("Write TPC-H tables as Parquet files."))
	cli.FatalIfErrorf(cli.Run())
}

// Run makes the folder appear whole or not at all, so that a benchmark never
// takes the leavings of an interrupted run for its data.
func (c *command) Run() error {
	partial, err := os.MkdirTemp(filepath.Dir(c.Folder), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := c.generate(partial); err != nil {
		return err
	}
	return os.Rename(partial, c.Folder)
}

func (c *command) generate(folder string) error {
	db, err := duck.Open(duck.Options{Memory: 4 << 30, SpillDir: filepath.Join(folder, "spill"), Dirs: []string{folder}})
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(duck.Settings{})
	if err != nil {
		return err
	}
	defer conn.Close()
	statements := []string{fmt.Sprintf("CALL dbgen(sf = %g)", c.Scale)}
	for _, table := range c.Tables {
		statements = append(statements, "COPY "+table+" TO "+quote.String(filepath.Join(folder, table+".parquet")))
	}
	for _, statement := range statements {
		if _, err := conn.Exec(context.Background(), statement); err != nil {
			return err
		}
	}
	queries, err := conn.Strings(context.Background(), "SELECT to_json(list(query ORDER BY query_nr)) FROM tpch_queries()")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "queries.json"), []byte(queries[0][0]), 0o600)
}
