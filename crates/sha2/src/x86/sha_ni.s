// SHA-256's 64 rounds on four lanes, interleaved. Lane l's four words of row r are at rdi + 128r + 32l.
//
//   rdi        rows 0 and 1: ABEF and CDGH; rows 2 to 5: the last sixteen words of the schedule
//   rsi        the round constants
//   xmm0       what sha256rnds2 adds: two words and their constants
//   xmm1-4     each lane's ABEF
//   xmm5-8     its CDGH
//   xmm9-12    its newest four words, which would come back from memory too late
//   xmm13-15   scratch, and these rounds' constants

.macro start l, abef, cdgh, newest
    movdqa      \abef, [rdi + 32 * \l]
    movdqa      \cdgh, [rdi + 32 * \l + 128]
    movdqa      \newest, [rdi + 32 * \l + 128 * 5]
.endm

// Rounds 4t to 4t + 3, and the words for sixteen rounds later.
.macro four_rounds l, abef, cdgh, newest
    movdqa      xmm0, [rdi + 32 * \l + 128 * (2 + (.Lt & 3))]
    .if .Lt < 12
        movdqa  xmm13, xmm0
    .endif
    paddd       xmm0, xmm15
    sha256rnds2 \cdgh, \abef
    pshufd      xmm0, xmm0, 0x0e
    sha256rnds2 \abef, \cdgh
    .if .Lt < 12
        sha256msg1 xmm13, [rdi + 32 * \l + 128 * (2 + ((.Lt + 1) & 3))]
        movdqa  xmm14, \newest
        palignr xmm14, [rdi + 32 * \l + 128 * (2 + ((.Lt + 2) & 3))], 4
        paddd   xmm13, xmm14
        sha256msg2 xmm13, \newest
        movdqa  \newest, xmm13
        movdqa  [rdi + 32 * \l + 128 * (2 + (.Lt & 3))], xmm13
    .endif
.endm

.macro result l, abef, cdgh, newest
    movdqa      [rdi + 32 * \l], \abef
    movdqa      [rdi + 32 * \l + 128], \cdgh
.endm

.macro each_lane do
    \do 0, xmm1, xmm5, xmm9
    \do 1, xmm2, xmm6, xmm10
    \do 2, xmm3, xmm7, xmm11
    \do 3, xmm4, xmm8, xmm12
.endm

    each_lane start
.set .Lt, 0
.rept 16
    movdqu      xmm15, [rsi + 16 * .Lt]
    each_lane four_rounds
    .set .Lt, .Lt + 1
.endr
    each_lane result
    ret

// Macros are global to the assembler.
.irp name, start, four_rounds, result, each_lane
    .purgem \name
.endr
