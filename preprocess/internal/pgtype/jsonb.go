package pgtype

// encodeJSONB sends a version byte and the text, which the server parses.
func encodeJSONB(dst, src []byte) ([]byte, bool) {
	const version = 1
	return closeField(append(append(openField(dst), version), src...), len(dst))
}
