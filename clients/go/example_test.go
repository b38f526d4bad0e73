package stillframe_test

import (
	"context"
	"fmt"
	"log"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

// Cache a frame, query its snapshot, and unpersist it.
func Example() {
	ctx := context.Background()
	address, stop := startServer(nil) // such as "grpc://127.0.0.1:8815"
	defer stop()

	client, err := stillframe.Dial(address)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	session, err := client.OpenSession(ctx, stillframe.Options{})
	if err != nil {
		log.Fatal(err)
	}

	id := stillframe.Col("id")
	squares, snapshot, err := session.Cache(ctx, stillframe.Range(0, 10).Select(id.Times(id).As("n")))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snapshot.Rows, "rows cached")

	large := squares.Plan().Filter(squares.Col("n").Gt(stillframe.Lit(40))).OrderBy(squares.Col("n").Desc())
	reader, err := session.Query(ctx, large)
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()
	for reader.Next() {
		fmt.Println(reader.RecordBatch().Column(0))
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}

	if err := squares.Unpersist(ctx); err != nil {
		log.Fatal(err)
	}
	_, err = session.Query(ctx, large)
	fmt.Println(stillframe.Class(err))

	if err := session.End(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 10 rows cached
	// [81 64 49]
	// CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
}
