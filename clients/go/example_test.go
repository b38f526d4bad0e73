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

	squares, snapshot, err := session.Cache(ctx, stillframe.SQL("SELECT range * range AS n FROM range(10)", nil))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snapshot.Rows, "rows cached")

	large := stillframe.SQL("SELECT n FROM squares WHERE n > ?", stillframe.Inputs{"squares": squares.Plan()}, 40)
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
	// [49 64 81]
	// CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
}
