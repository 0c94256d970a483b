package preprocess_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/pgchute/pgchute/preprocess"
)

// A load plans once, and then runs one COPY for each chunk.
func ExamplePlan() {
	options, err := preprocess.ParseOptions(map[string]any{"chunk_size": "40"})
	if err != nil {
		log.Fatal(err)
	}
	target, err := preprocess.ParseSchema("id int, city text")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := preprocess.NewPlan([]string{"testdata/cities.ndjson"}, options, target, preprocess.Selection{})
	if err != nil {
		log.Fatal(err)
	}
	defer plan.Close()
	for at := (preprocess.Cursor{}); !plan.Done(at); {
		chunk, err := plan.Split(&at, 2)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("COPY", plan.Columns(chunk), "from line", chunk.Line)
		chunk.Text = true // to be readable here
		outcome := plan.Emit(os.Stdout, chunk, preprocess.Manner{})
		if outcome.Error != nil {
			log.Fatal(outcome.Error)
		}
	}
	// Output:
	// COPY [id city] from line 1
	// 1	Oslo
	// 2	Lima
	// COPY [id city] from line 3
	// 3	Pune
}

// With Manner.Aside, a bad record does not end the chunk.
func ExamplePlan_Emit() {
	sources := []string{"testdata/ragged.csv"}
	plan, err := preprocess.NewPlan(sources, preprocess.Options{}.Tolerant(), nil, preprocess.Selection{})
	if err != nil {
		log.Fatal(err)
	}
	defer plan.Close()
	report := func(record *preprocess.Aside) error {
		fmt.Printf("rejected line %d: %s\n", record.Line, record.Raw)
		return nil
	}
	outcome := plan.Emit(io.Discard, preprocess.Chunk{Text: true}, preprocess.Manner{Aside: report})
	fmt.Println(outcome.Rows, "rows")
	// Output:
	// rejected line 3: 2,Lima,Peru
	// 3 rows
}

func ExampleStream() {
	stream := preprocess.Stream{Out: os.Stdout}
	if err := stream.Write([]string{"testdata/cities.ndjson"}, preprocess.Options{}, nil); err != nil {
		log.Fatal(errors.Join(err, stream.Abort(err)))
	}
	// Output:
	// 1	Oslo
	// 2	Lima
	// 3	Pune
}

// A column that the file lacks is NULL.
func ExampleScan() {
	target, err := preprocess.ParseSchema("city text, country text, id int")
	if err != nil {
		log.Fatal(err)
	}
	scan := preprocess.Scan{Source: "testdata/*.ndjson", Target: target}
	if err := scan.List(); err != nil {
		log.Fatal(err)
	}
	if err := scan.Write(os.Stdout); err != nil {
		fmt.Printf("%s", scan.Refusal(err))
	}
	// Output:
	// Oslo	\N	1
	// Lima	\N	2
	// Pune	\N	3
}

func ExampleDescribe() {
	description, err := preprocess.Describe([]string{"testdata/cities.ndjson"}, preprocess.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, column := range description.Columns {
		fmt.Println(column.Name, column.Type)
	}
	// Output:
	// id integer
	// city text
}
