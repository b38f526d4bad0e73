// Command goadbc runs statements on one connection, through Go's ADBC driver manager.
//
//	goadbc DRIVER_LIBRARY URI STATEMENT...
//
// For each statement it prints one line of JSON: its rows and how many it changed, or its error.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"

	"github.com/apache/arrow-adbc/go/adbc"
	"github.com/apache/arrow-adbc/go/adbc/drivermgr"
)

type outcome struct {
	Rows    [][]string `json:"rows,omitempty"`
	Changed int64      `json:"changed"`
	Error   string     `json:"error,omitempty"`
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: goadbc DRIVER_LIBRARY URI STATEMENT...")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, library, uri string, statements []string) (err error) {
	database, err := drivermgr.Driver{}.NewDatabase(map[string]string{"driver": library, adbc.OptionKeyURI: uri})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	connection, err := database.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, connection.Close()) }()
	for _, text := range statements {
		result, err := execute(ctx, connection, text)
		if err != nil {
			result.Error = err.Error()
		}
		if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
			return err
		}
	}
	return nil
}

func execute(ctx context.Context, connection adbc.Connection, text string) (result outcome, err error) {
	statement, err := connection.NewStatement()
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, statement.Close()) }()
	if err := statement.SetSqlQuery(text); err != nil {
		return result, err
	}
	reader, changed, err := statement.ExecuteQuery(ctx)
	if err != nil {
		return result, err
	}
	defer reader.Release()
	for result.Changed = changed; reader.Next(); {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			var row []string
			for _, column := range batch.Columns() {
				row = append(row, column.ValueStr(i))
			}
			result.Rows = append(result.Rows, row)
		}
	}
	return result, reader.Err()
}
