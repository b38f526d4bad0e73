// Command tpcds writes the TPC-DS tables as Parquet files into a folder, with
// the 99 queries as the list in queries.json.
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
	Scale  float64 `default:"1" help:"Scale factor."`
	Folder string  `arg:"" type:"existingdir" help:"Folder to fill."`
}

func main() {
	cli := kong.Parse(&command{}, kong.Description("Write TPC-DS tables as Parquet files."))
	cli.FatalIfErrorf(cli.Run())
}

// Run generates the tables in memory, and exports them.
func (c *command) Run() error {
	db, err := duck.Open(duck.Options{Memory: 4 << 30, SpillDir: filepath.Join(c.Folder, "spill"), Dirs: []string{c.Folder}})
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(duck.Settings{})
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range []string{
		fmt.Sprintf("CALL dsdgen(sf = %g)", c.Scale),
		"EXPORT DATABASE " + quote.String(c.Folder) + " (FORMAT parquet)",
	} {
		if _, err := conn.Exec(context.Background(), statement); err != nil {
			return err
		}
	}
	queries, err := conn.Strings(context.Background(), "SELECT to_json(list(query ORDER BY query_nr)) FROM tpcds_queries()")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Folder, "queries.json"), []byte(queries[0][0]), 0o600)
}
