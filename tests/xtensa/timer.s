# A timer interrupt that does what ESP-IDF's do: it builds a frame 32 bytes below the interrupted
# stack pointer, saves every live window against that pointer, and uses the stack further down.

	.set FRAME, 128
	.set TIMER, 1 << 6
	.set INTERRUPT_CAUSE, 4
	.set PS_WINDOWS_AT_LEVEL_1, 0x40021

	.macro each operation
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation a\n, a1, 4 * \n
	.endr
	.endm

	.section .text.vectors, "ax"
	.balign 1024
	.begin no-transform
vectors:
	.irp offset, 0, 0x40, 0x80, 0xc0, 0x100, 0x140, 0x300
	.org \offset
	j tamarack_vectors + \offset
	.endr
	.org 0x340
	j dispatch
	.org 0x3c0
	j tamarack_vectors + 0x3c0
	.end no-transform

	.text
dispatch:
	wsr a0, excsave1
	rsr a0, exccause
	beqi a0, INTERRUPT_CAUSE, interrupt
	rsr a0, excsave1
	j tamarack_vectors + 0x340

interrupt:
	addi a1, a1, -FRAME
	each s32i
	rsr a0, excsave1
	s32i a0, a1, 0
	rsr a0, ps
	s32i a0, a1, 64
	rsr a0, epc1
	s32i a0, a1, 68
	movi a0, PS_WINDOWS_AT_LEVEL_1
	wsr a0, ps
	rsync

	addi a1, a1, FRAME - 4
	addi a1, a1, 4
	and a12, a12, a12
	rotw 3
	and a12, a12, a12
	rotw 3
	and a4, a4, a4
	rotw 2
	addi a1, a1, -FRAME

	movi a2, 0xdeadbeee
	addi a3, a1, -64
1:	s32i a2, a3, 0
	addi a3, a3, 4
	bne a3, a1, 1b

	# The next comes after 90 to 217 instructions, of 41 ticks each.
	movi a2, interrupts
	l32i a3, a2, 0
	addi a3, a3, 1
	s32i a3, a2, 0
	addx8 a3, a3, a3
	extui a3, a3, 0, 7
	addi a3, a3, 90
	movi a2, 41
	mull a3, a3, a2
	rsr a2, ccount
	add a2, a2, a3
	wsr a2, ccompare0

	l32i a0, a1, 64
	wsr a0, ps
	rsync
	l32i a0, a1, 68
	wsr a0, epc1
	each l32i
	l32i a0, a1, 0
	addi a1, a1, FRAME - 4
	addi a1, a1, 4
	rfe

	.global start_timer
	.balign 4
start_timer:
	entry sp, 16
	movi a2, vectors
	wsr a2, vecbase
	rsr a2, ccount
	addmi a2, a2, 1024
	wsr a2, ccompare0
	movi a2, TIMER
	wsr a2, intenable
	retw
