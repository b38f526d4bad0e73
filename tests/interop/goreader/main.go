// Command goreader joins a session and prints a frame's rows as JSON Lines.
package main

import (
	"context"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: goreader ADDRESS SESSION FRAME")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(address, token, frame string) error {
	client, err := stillframe.Dial(address)
	if err != nil {
		return err
	}
	defer client.Close()
	session := client.Session(token)
	reader, err := session.Query(context.Background(), session.Frame(frame).Plan())
	if err != nil {
		return err
	}
	defer reader.Close()
	for reader.Next() {
		if err := array.RecordToJSON(reader.RecordBatch(), os.Stdout); err != nil {
			return err
		}
	}
	return reader.Err()
}
