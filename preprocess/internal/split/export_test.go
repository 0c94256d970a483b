package split

// BytesHeld returns how much of c's content is in memory.
func BytesHeld(c Chunk) (n int) {
	for _, block := range c.buffered.data {
		n += len(block)
	}
	return n
}
