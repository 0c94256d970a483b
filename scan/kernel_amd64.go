//go:build !purego

package scan

import "golang.org/x/sys/cpu"

const assemblyName, findsSigns = "avx2", true

var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// scanBlocksAVX2 requires useAssembly, len(dst) > 0 and len(data) >= 64*len(dst).
//
//go:noescape
func scanBlocksAVX2(s *state, dst []Block, data []byte)

// flattenAVX2 requires useAssembly, len(blocks) > 0 and len(dst) >= 64*len(blocks)+markSlack.
//
//go:noescape
func flattenAVX2(dst []Mark, blocks []Block, base uint32) int

func scanBlocks(s *state, dst []Block, data []byte) {
	if useAssembly {
		scanBlocksAVX2(s, dst, data)
		return
	}
	scanBlocksGo(s, dst, data)
}

func flatten(dst []Mark, blocks []Block, base uint32) int {
	if useAssembly {
		return flattenAVX2(dst, blocks, base)
	}
	return flattenGo(dst, blocks, base)
}
