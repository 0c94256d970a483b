package split

// BytesHeld returns how much of c's content is in memory.
func BytesHeld(c Chunk) int { return len(c.buffered.data) }
