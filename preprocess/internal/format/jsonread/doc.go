// Package jsonread reads JSON records (RFC 8259) into batches.
//
//	io.Reader --stream--> buffer --framer--> start of a record
//	          --binder--> a span for each column --converter--> batch.Field
//
// The framer walks whatever surrounds the records, token by token, so only one
// record is ever held whole. The binder checks a record's syntax and notes
// where each column's value lies. Nothing else is judged until the record has
// ended, so the result never depends on where a buffer happened to stop.
//
// The scanner in this package defines behaviour. For long strings with few
// escapes simdjson-go finds the same spans instead, and leaves any doubt to the scanner.
package jsonread
