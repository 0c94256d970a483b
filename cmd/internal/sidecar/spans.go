package sidecar

import (
	"fmt"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

type spansAnswer struct {
	Spans []preprocess.Span `json:"spans"`
}

// findSpans answers with the times that some chunks of the input hold, for the chunks of a hypertable.
func findSpans(dir folder, argument string) (spansAnswer, error) {
	var r struct {
		Engine policy.Engine      `json:"engine"`
		Chunks []preprocess.Chunk `json:"chunks"`
	}
	answer := spansAnswer{Spans: []preprocess.Span{}}
	if err := readRequest(dir, argument, &r); err != nil {
		return answer, err
	}
	for _, chunk := range r.Chunks {
		p, _, err := dir.loadPlanFor(chunk)
		if err != nil {
			return answer, err
		}
		// As in emit.
		var order *string
		orderFile := fmt.Sprintf("%s.%d", orderKind, chunk.File)
		_ = dir.load(orderFile, &order)
		spans, proved := p.Spans(chunk, r.Engine.Column, r.Engine.ChunkWidth, order)
		if proved != nil {
			_ = dir.save(orderFile, proved)
		}
		answer.Spans = append(answer.Spans, spans...)
	}
	return answer, nil
}
