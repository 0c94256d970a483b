//go:build !(amd64 || arm64) || purego

package scan

const assemblyName, useAssembly, findsSigns = "", false, false

func scanBlocks(s *state, dst []Block, data []byte) { scanBlocksGo(s, dst, data) }

func flatten(dst []Mark, blocks []Block, base uint32) int { return flattenGo(dst, blocks, base) }
