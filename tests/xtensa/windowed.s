# The windowed instructions that GCC and the interrupt handler use, for an assembler that lacks them.

	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	.set .La\n, \n
	.endr
	.set .Lsp, 1

	.macro entry stack, bytes
	.byte 0x36, (\bytes >> 3 & 15) << 4 | .L\stack, \bytes >> 7
	.endm

	.macro callx8 callee
	.byte 0xe0, .L\callee, 0
	.endm

	.macro call8 callee
	movi a8, \callee
	callx8 a8
	.endm

	.macro retw.n
	.byte 0x1d, 0xf0
	.endm

	.macro retw
	retw.n
	.endm

	.macro rotw groups
	.byte \groups << 4, 0x80, 0x40
	.endm
