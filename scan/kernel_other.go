//go:build !amd64 || purego

package scan

const useAVX2 = false

func scanBlocks(s *state, dst []Block, data []byte) { scanBlocksGo(s, dst, data) }

func flatten(dst []Mark, blocks []Block, base uint32) int { return flattenGo(dst, blocks, base) }
