package jsonread

import (
	"bytes"
	"encoding/binary"
)

// These bound the cache for files whose keys never repeat. Keys beyond them
// are resolved each time that they occur.
const (
	maxCachedKeys = 8192
	maxCachedLen  = 256
)

// key is a top-level key, with a prediction of the key after it.
type key struct {
	target
	cached bool
	// direct says that the value goes to one column, and that nothing within it is needed.
	direct bool

	next *key
	// lead is the text that led from this key's value to that of next, such as
	// `, "name": `. Seeing it again checks the syntax and finds the key at once.
	lead        []byte
	words, mask [2]uint64 // the first 16 bytes of lead
}

// predicts reports whether the lead is at offset i. It may miss near the end of data.
func (k *key) predicts(data []byte, i int) bool {
	if k.next == nil || i+16 > len(data) {
		return false
	}
	head := data[i : i+16 : i+16]
	differ := (binary.LittleEndian.Uint64(head)^k.words[0])&k.mask[0] |
		(binary.LittleEndian.Uint64(head[8:])^k.words[1])&k.mask[1]
	return differ == 0 && (len(k.lead) <= 16 || bytes.HasPrefix(data[i:], k.lead))
}

// learn makes lead and next the prediction.
func (k *key) learn(lead []byte, next *key) {
	if !k.cached || !next.cached || len(lead) > maxCachedLen {
		return
	}
	k.next, k.lead = next, append(k.lead[:0], lead...)
	var head [16]byte
	n := copy(head[:], lead)
	k.words = [2]uint64{binary.LittleEndian.Uint64(head[:]), binary.LittleEndian.Uint64(head[8:])}
	k.mask = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
}

// keyCache resolves each spelling of a key once.
type keyCache struct {
	mapping    *mapping
	keys       map[string]*key
	opening    key // stands before the first key of each record
	nestedKeys int // how many are cached in the members of targets
}

func newKeyCache(m *mapping) keyCache {
	return keyCache{mapping: m, keys: map[string]*key{}, opening: key{cached: true}}
}

// lookup takes a key as written between its quotes.
func (c *keyCache) lookup(written []byte) *key {
	if k := c.keys[string(written)]; k != nil {
		return k
	}
	k := &key{target: c.mapping.resolve(keyName(written))}
	k.direct = k.column != noColumn && k.inner == nil && !c.mapping.flatten
	if len(c.keys) < maxCachedKeys && len(written) <= maxCachedLen {
		c.keys[string(written)], k.cached = k, true
	}
	return k
}
