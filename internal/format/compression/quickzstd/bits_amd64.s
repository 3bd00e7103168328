//go:build !purego && !race

#include "textflag.h"
#include "go_asm.h"

#define WRITER SI
#define OUT DI
#define PENDING R8
#define COUNT CX
#define SEQUENCE R9
#define SYMBOLS R10
#define LITERALS R11
#define OFFSET R12
#define MATCH R13
#define LITERALS_EXTRA R14
#define MATCH_EXTRA R15

// OPEN takes the bitWriter at AX into registers, and CLOSE puts it back.
#define OPEN \
	MOVQ    bitWriter_buffer(AX), OUT      \
	MOVQ    (OUT), OUT                     \
	ADDQ    bitWriter_at(AX), OUT          \
	MOVQ    bitWriter_pending(AX), PENDING \
	MOVBLZX bitWriter_count(AX), COUNT

#define CLOSE \
	MOVQ bitWriter_buffer(AX), BX       \
	SUBQ (BX), OUT                      \
	MOVQ OUT, bitWriter_at(AX)          \
	MOVQ PENDING, bitWriter_pending(AX) \
	MOVB COUNT, bitWriter_count(AX)

// PUT adds the low DX bits of a value.
#define PUT(value) \
	BZHIL DX, value, AX \
	SHLXQ COUNT, AX, AX \
	ORQ   AX, PENDING   \
	ADDL  DX, COUNT

#define FLUSH \
	MOVQ  PENDING, (OUT)       \
	MOVL  COUNT, AX            \
	ANDL  $56, AX              \
	SHRXQ AX, PENDING, PENDING \
	SHRL  $3, AX               \
	ADDQ  AX, OUT              \
	ANDL  $7, COUNT

// STEP is fseTable.step, and puts the bits that it gives.
#define STEP(table, symbol, state) \
	MOVBLZX symbol(SYMBOLS), BX                                           \
	MOVL    (table+fseTable_symbols+fseSymbol_widthBias)(WRITER)(BX*8), DX \
	ADDL    state, DX                                                     \
	SHRL    $16, DX                                                       \
	PUT(state)                                                            \
	SHRXL   DX, state, state                                              \
	ADDL    (table+fseTable_symbols+fseSymbol_placeBias)(WRITER)(BX*8), state \
	ANDL    $(const_maxStates-1), state                                   \
	MOVWLZX (table+fseTable_states)(WRITER)(state*2), state

// func putAllBMI2(w *sequenceWriter, to *bitWriter, s *states, sequences []sequence)
TEXT ·putAllBMI2(SB), NOSPLIT, $0-48
	MOVQ    w+0(FP), WRITER
	MOVQ    to+8(FP), AX
	OPEN
	MOVQ    s+16(FP), AX
	MOVL    states_literals(AX), LITERALS
	MOVL    states_offset(AX), OFFSET
	MOVL    states_match(AX), MATCH
	MOVQ    sequences_len+32(FP), AX
	DECQ    AX
	MOVQ    sequenceWriter_symbols(WRITER), SYMBOLS
	LEAQ    (SYMBOLS)(AX*symbols__size), SYMBOLS
	IMUL3Q  $sequence__size, AX, SEQUENCE
	ADDQ    sequences_base+24(FP), SEQUENCE
	LEAQ    ·literalsCode+lengthCode_extra(SB), LITERALS_EXTRA
	LEAQ    ·matchCode+lengthCode_extra(SB), MATCH_EXTRA
	JMP     extra

step:
	SUBQ $sequence__size, SEQUENCE
	SUBQ $symbols__size, SYMBOLS
	STEP(sequenceWriter_offsetTable, symbols_offset, OFFSET)
	STEP(sequenceWriter_matchTable, symbols_match, MATCH)
	STEP(sequenceWriter_literalsTable, symbols_literals, LITERALS)
	FLUSH

extra:
	MOVBLZX symbols_literals(SYMBOLS), BX
	MOVBLZX (LITERALS_EXTRA)(BX*1), DX
	PUT(sequence_literals(SEQUENCE))
	MOVBLZX symbols_match(SYMBOLS), BX
	MOVBLZX (MATCH_EXTRA)(BX*1), DX
	PUT(sequence_length(SEQUENCE))
	MOVBLZX symbols_offset(SYMBOLS), DX
	PUT(sequence_offset(SEQUENCE))
	FLUSH
	CMPQ    SEQUENCE, sequences_base+24(FP)
	JNE     step

	MOVQ s+16(FP), AX
	MOVL LITERALS, states_literals(AX)
	MOVL OFFSET, states_offset(AX)
	MOVL MATCH, states_match(AX)
	MOVQ to+8(FP), AX
	CLOSE
	RET

#define CODE(place) \
	MOVBLZX place(R10), BX                                 \
	SHLXQ   COUNT, literalsWriter_codes(WRITER)(BX*8), AX  \
	ORQ     AX, PENDING                                    \
	ADDB    literalsWriter_widths(WRITER)(BX*1), COUNT

// func putLiteralsBMI2(w *literalsWriter, to *bitWriter, literals []byte)
TEXT ·putLiteralsBMI2(SB), NOSPLIT, $0-40
	MOVQ w+0(FP), WRITER
	MOVQ to+8(FP), AX
	OPEN
	MOVQ literals_base+16(FP), R9
	MOVQ literals_len+24(FP), R10
	ADDQ R9, R10
	JMP  test

five:
	SUBQ $const_codesPerFlush, R10
	CODE(4)
	CODE(3)
	CODE(2)
	CODE(1)
	CODE(0)
	FLUSH

test:
	CMPQ R10, R9
	JA   five
	MOVQ to+8(FP), AX
	CLOSE
	RET
