//go:build !purego && !race

#include "textflag.h"
#include "go_asm.h"

// words picks the four bytes at each of eight positions, from sixteen bytes that are in both lanes.
DATA words<>+0(SB)/8, $0x0403020103020100
DATA words<>+8(SB)/8, $0x0605040305040302
DATA words<>+16(SB)/8, $0x0807060507060504
DATA words<>+24(SB)/8, $0x0a09080709080706
GLOBL words<>(SB), RODATA|NOPTR, $32

DATA counting<>+0(SB)/8, $0x0706050403020100
GLOBL counting<>(SB), RODATA|NOPTR, $8

#define BROADCAST(value, x, y) \
	MOVL         value, AX \
	VMOVD        AX, x     \
	VPBROADCASTD x, y

// The frame has the slot of each position, and then its entry.
#define SLOTS 0
#define ENTRIES (4*const_span)

// HASH fills the frame for eight positions.
#define HASH(offset) \
	VBROADCASTI128 offset(SI)(CX*1), Y0                \
	VPSHUFB        Y7, Y0, Y1                          \
	VPSHUFB        Y6, Y0, Y0                          \
	VPMULLD        Y8, Y0, Y0                          \
	VPMULLD        Y9, Y1, Y1                          \
	VPADDD         Y1, Y0, Y0                          \
	VPSRLD         $const_tableLog, Y0, Y1             \
	VPMULHUW       Y13, Y1, Y1                         \
	VMOVDQU        Y1, (SLOTS+4*offset)(SP)(CX*4)      \
	VPSRLD         $const_tagShift, Y0, Y0             \
	VPAND          Y10, Y0, Y0                         \
	VPOR           Y12, Y0, Y0                         \
	VMOVDQU        Y0, (ENTRIES+4*offset)(SP)(CX*4)    \
	VPADDD         Y11, Y12, Y12

// COMPARE turns eight old entries into distances, and rotates a bit for each whose tag agrees into BX.
#define COMPARE(eighth) \
	VMOVDQU   (32*eighth)(R9), Y0     \
	VPSUBD    (32*eighth)(DX), Y0, Y0 \
	VMOVDQU   Y0, (32*eighth)(DX)     \
	VPAND     Y10, Y0, Y0             \
	VPCMPEQD  Y2, Y0, Y0              \
	VMOVMSKPS Y0, AX                  \
	MOVB      AL, BL                  \
	RORQ      $8, BX

// EXCHANGE puts an entry in the table, and the one that was there in distances.
#define EXCHANGE(offset) \
	MOVL (SLOTS+offset)(SP)(CX*1), AX   \
	MOVL (ENTRIES+offset)(SP)(CX*1), R8 \
	MOVL (DI)(AX*4), R9                 \
	MOVL R8, (DI)(AX*4)                 \
	MOVL R9, offset(DX)(CX*1)

// FETCH starts to load the match of the first position that is set in BX, and clears that bit. If none is, it loads
// something of no account.
#define FETCH \
	TZCNTQ     BX, AX             \
	BLSRQ      BX, BX             \
	MOVL       (DX)(AX*4), R8     \
	SHRL       $const_tagBits, R8 \
	SUBQ       R8, AX             \
	PREFETCHT0 -8(SI)(AX*1)       \
	PREFETCHT0 15(SI)(AX*1)

// func lookUpAVX2(m *matcher, here *[288]byte, position uint32)
TEXT ·lookUpAVX2(SB), 0, $2048-20
	MOVQ m+0(FP), R10
	MOVQ here+8(FP), SI
	MOVQ matcher_table(R10), DI
	LEAQ (matcher_candidates+candidates_distances)(R10), DX
	BROADCAST($const_firstFactor, X8, Y8)
	BROADCAST($const_lastFactor, X9, Y9)
	BROADCAST($((1<<const_tagBits)-1), X10, Y10)
	BROADCAST($(8<<const_tagBits), X11, Y11)
	BROADCAST($((const_shortestMatch-4)*0x01010101), X7, Y7)
	VMOVDQU words<>(SB), Y6
	VPADDB  Y6, Y7, Y7
	VPXOR   Y2, Y2, Y2

	MOVL         position+16(FP), AX
	VMOVD        AX, X12
	VPBROADCASTD X12, Y12
	VPMOVZXBD    counting<>(SB), Y0
	VPSLLD       $const_tagBits, Y0, Y0
	VPADDD       Y0, Y12, Y12
	MOVWLZX      matcher_slots(R10), AX
	VMOVD        AX, X13
	VPBROADCASTD X13, Y13
	XORL         CX, CX

hash:
	PREFETCHT0 (2*const_span)(SI)(CX*1)
	HASH(0)
	HASH(8)
	HASH(16)
	HASH(24)
	ADDL       $32, CX
	CMPL       CX, $const_span
	JB         hash
	XORL       CX, CX

exchange:
	EXCHANGE(0)
	EXCHANGE(4)
	EXCHANGE(8)
	EXCHANGE(12)
	EXCHANGE(16)
	EXCHANGE(20)
	EXCHANGE(24)
	EXCHANGE(28)
	ADDL  $32, CX
	CMPL  CX, $(4*const_span)
	JB    exchange
	LEAQ  ENTRIES(SP), R9
	XORL  R11, R11 // the number of the stretch

stretch:
	COMPARE(0)
	COMPARE(1)
	COMPARE(2)
	COMPARE(3)
	COMPARE(4)
	COMPARE(5)
	COMPARE(6)
	COMPARE(7)
	MOVQ BX, (matcher_candidates+candidates_found)(R10)(R11*8)

	// Most matches start where a run of candidates does, and few stretches have more than eight such runs.
	LEAQ  (BX)(BX*1), AX
	ANDNQ BX, AX, BX
	FETCH
	FETCH
	FETCH
	FETCH
	FETCH
	FETCH
	FETCH
	FETCH

	ADDQ $const_stretch, SI
	ADDQ $(4*const_stretch), DX
	ADDQ $(4*const_stretch), R9
	INCL R11
	CMPL R11, $(const_span/const_stretch)
	JB   stretch
	VZEROUPPER
	RET

// In chooseAVX2, positions are addresses.
#define FIRST SI    // of the stretch
#define FOUND BX
#define DISTANCES R8
#define NEXT R9
#define LITERAL R10  // where the next one goes
#define SEQUENCE R11 // likewise
#define LAST R12     // the last match's distance
#define START R13
#define OTHER R15    // where the match was before
#define END DI       // of the match
#define DISTANCE DX

// The frame has the address of the stretch's word in found, and the bounds of src.
#define WORD 0(SP)
#define LOW 8(SP)   // 8 past its start
#define HIGH 16(SP) // 32 before its end

// func chooseAVX2(m *matcher, at int, src []byte)
TEXT ·chooseAVX2(SB), NOSPLIT, $24-40
	MOVQ m+0(FP), CX
	MOVQ src_base+16(FP), FIRST
	LEAQ 8(FIRST), AX
	MOVQ AX, LOW
	MOVQ src_len+24(FP), AX
	LEAQ -32(FIRST)(AX*1), AX
	MOVQ AX, HIGH
	MOVQ matcher_next(CX), NEXT
	ADDQ FIRST, NEXT
	ADDQ at+8(FP), FIRST
	MOVQ matcher_literals(CX), LITERAL
	ADDQ (matcher_literals+8)(CX), LITERAL
	MOVQ (matcher_sequences+8)(CX), AX
	IMULQ $sequence__size, AX
	MOVQ matcher_sequences(CX), SEQUENCE
	ADDQ AX, SEQUENCE
	MOVQ matcher_lastDistance(CX), LAST
	LEAQ (matcher_candidates+candidates_distances)(CX), DISTANCES
	LEAQ (matcher_candidates+candidates_found)(CX), AX

stretch:
	MOVQ    AX, WORD
	MOVQ    (AX), FOUND
	CMPQ    NEXT, FIRST
	MOVQ    FIRST, CX
	CMOVQHI NEXT, CX

covered: // drops the candidates before CX
	SUBQ  FIRST, CX
	CMPQ  CX, $const_stretch
	SBBQ  AX, AX
	SHLXQ CX, AX, AX
	ANDQ  AX, FOUND
	JZ    done

candidate:
	TZCNTQ FOUND, AX
	LEAQ   (FIRST)(AX*1), START
	MOVL   (DISTANCES)(AX*4), DISTANCE
	SHRL   $const_tagBits, DISTANCE
	MOVQ   START, OTHER
	SUBQ   DISTANCE, OTHER

	// Most matches are short, and a wider load would often wait for a second line of the cache.
	VMOVDQU   (START), X0
	VPCMPEQB  (OTHER), X0, X0
	VPMOVMSKB X0, AX
	XORL      $0xffff, AX
	JZ        long

	TZCNTL AX, AX
	LEAQ   (START)(AX*1), END
	CMPL   AX, $const_shortestMatch
	JB     short

matched:
	MOVQ    START, CX
	SUBQ    NEXT, CX // the count of literals
	CMPQ    OTHER, LOW
	JB      literals
	MOVQ    -8(START), AX
	XORQ    -8(OTHER), AX
	LZCNTQ  AX, AX
	SHRL    $3, AX
	CMPQ    AX, CX
	CMOVQHI CX, AX
	SUBQ    AX, CX
	SUBQ    AX, START

literals:
	VMOVDQU (NEXT), Y0
	VMOVDQU Y0, (LITERAL)
	CMPQ    CX, $32
	JA      many

copied:
	ADDQ    CX, LITERAL
	MOVL    CX, sequence_literals(SEQUENCE)
	LEAQ    -3(END), AX
	SUBQ    START, AX
	MOVL    AX, sequence_length(SEQUENCE)
	LEAL    3(DISTANCE), AX
	TESTL   CX, CX
	CMOVLEQ CX, LAST // without literals, the code for the last distance means another
	MOVL    $1, CX
	CMPL    DISTANCE, LAST
	CMOVLEQ CX, AX
	MOVL    AX, sequence_offset(SEQUENCE)
	ADDQ    $sequence__size, SEQUENCE
	MOVQ    DISTANCE, LAST
	MOVQ    END, NEXT
	MOVQ    END, CX
	JMP     covered

short:
	BLSRQ FOUND, FOUND
	JNZ   candidate

done:
	ADDQ $const_stretch, FIRST
	ADDQ $(4*const_stretch), DISTANCES
	MOVQ WORD, AX
	ADDQ $8, AX
	MOVQ m+0(FP), CX
	LEAQ (matcher_candidates+candidates_found+8*const_span/const_stretch)(CX), DX
	CMPQ AX, DX
	JB   stretch

	SUBQ src_base+16(FP), NEXT
	MOVQ NEXT, matcher_next(CX)
	MOVQ LAST, matcher_lastDistance(CX)
	SUBQ matcher_literals(CX), LITERAL
	MOVQ LITERAL, (matcher_literals+8)(CX)
	SUBQ matcher_sequences(CX), SEQUENCE
	MOVL SEQUENCE, AX
	XORL DX, DX
	MOVL $sequence__size, BX
	DIVL BX
	MOVQ AX, (matcher_sequences+8)(CX)
	VZEROUPPER
	RET

many:
	MOVL $32, AX

more:
	VMOVDQU (NEXT)(AX*1), Y0
	VMOVDQU Y0, (LITERAL)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JB      more
	JMP     copied

long:
	LEAQ (16-32)(START), END
	MOVQ DISTANCE, CX
	NEGQ CX

longer:
	ADDQ      $32, END
	CMPQ      END, HIGH
	JA        tail
	VMOVDQU   (END), Y0
	VPCMPEQB  (END)(CX*1), Y0, Y0
	VPMOVMSKB Y0, AX
	XORL      $-1, AX
	JZ        longer
	TZCNTL    AX, AX
	ADDQ      AX, END
	JMP       matched

tail:
	LEAQ -32(END), AX
	CMPQ AX, HIGH
	JAE  matched
	MOVB (END), AX
	CMPB AX, (END)(CX*1)
	JNE  matched
	INCQ END
	JMP  tail
