//go:build !purego

package scan

import "golang.org/x/sys/cpu"

const assemblyName, findsSigns = "neon", false

var useAssembly = cpu.ARM64.HasASIMD

// scanBlocksNEON requires useAssembly, len(dst) > 0 and len(data) >= 64*len(dst).
//
//go:noescape
func scanBlocksNEON(s *state, dst []Block, data []byte)

// flattenNEON requires useAssembly, len(blocks) > 0 and len(dst) >= 64*len(blocks)+markSlack.
//
//go:noescape
func flattenNEON(dst []Mark, blocks []Block, base uint32) int

func scanBlocks(s *state, dst []Block, data []byte) {
	if useAssembly {
		scanBlocksNEON(s, dst, data)
		return
	}
	scanBlocksGo(s, dst, data)
}

func flatten(dst []Mark, blocks []Block, base uint32) int {
	if useAssembly {
		return flattenNEON(dst, blocks, base)
	}
	return flattenGo(dst, blocks, base)
}
