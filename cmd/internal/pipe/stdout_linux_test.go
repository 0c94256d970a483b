package pipe

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
)

// pieces gives the same run of buffers in both processes.
func pieces(buf []byte, write func([]byte) []byte) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 300 {
		buf = write(append(buf, bytes.Repeat([]byte{byte(i)}, 1+r.IntN(1<<r.IntN(20)))...))
	}
}

// A buffer that came back too early would be overwritten while the pipe still refers to it.
func TestLentBuffersArriveIntact(t *testing.T) {
	if os.Getenv("PGCHUTE_TEST_WRITER") != "" {
		Widen()
		pieces(nil, func(full []byte) []byte {
			empty, err := Stdout.Swap(full)
			if err != nil {
				t.Fatal(err)
			}
			return empty
		})
		os.Exit(0)
	}
	writer := exec.Command(os.Args[0], "-test.run=TestLentBuffersArriveIntact")
	writer.Env = append(os.Environ(), "PGCHUTE_TEST_WRITER=1")
	pipe, err := writer.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := writer.Start(); err != nil {
		t.Fatal(err)
	}
	// Small reads keep the pipe full.
	var got, want bytes.Buffer
	if _, err := io.CopyBuffer(struct{ io.Writer }{&got}, struct{ io.Reader }{pipe}, make([]byte, 500)); err != nil {
		t.Fatal(err)
	}
	pieces(nil, func(full []byte) []byte { want.Write(full); return nil })
	if err := writer.Wait(); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Fatalf("got %d bytes that differ from the %d written; %v", got.Len(), want.Len(), err)
	}
}
