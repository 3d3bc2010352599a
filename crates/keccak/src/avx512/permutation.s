// Keccak-f[1600] on eight interleaved states in zmm registers, or on four of them in ymm.
//
//   rdi        the first lane: word (x, y) is at 64 * (x + 5y)
//   rsi        this round's constant
//   0-24       word (x, y) stays in register x + 5y
//   25-29      the column parities
//   30, 31     scratch
//
// Each macro takes the kind of register as \r, and registers by number.

// Truth tables for vpternlogq, as formulas over those of its three inputs.
.set .Lxor3, 0xf0 ^ 0xcc ^ 0xaa
.set .Lchi, 0xf0 ^ (~0xcc & 0xaa)

.macro parity r, c, a0, a1, a2, a3, a4
    vmovdqa64  \r\c, \r\a0
    vpternlogq \r\c, \r\a1, \r\a2, .Lxor3
    vpternlogq \r\c, \r\a3, \r\a4, .Lxor3
.endm

// Each word of \column ^= \left ^ (\right <<< 1)
.macro theta r, left, right, column:vararg
    vprolq     \r\()30, \r\right, 1
    .irp a, \column
        vpternlogq \r\a, \r\left, \r\()30, .Lxor3
    .endr
.endm

// Rho and pi for one word. In columns 2 to 4, theta comes first.
.macro move r, to, from, n
    .if \from % 5 == 2
        vpternlogq \r\from, \r\()26, \r\()31, .Lxor3
    .elseif \from % 5 == 3
        vpternlogq \r\from, \r\()27, \r\()29, .Lxor3
    .elseif \from % 5 == 4
        vpternlogq \r\from, \r\()28, \r\()25, .Lxor3
    .endif
    vprolq     \r\to, \r\from, \n
.endm

.macro chi r, a0, a1, a2, a3, a4
    vmovdqa64  \r\()30, \r\a0
    vmovdqa64  \r\()31, \r\a1
    vpternlogq \r\a0, \r\a1, \r\a2, .Lchi
    vpternlogq \r\a1, \r\a2, \r\a3, .Lchi
    vpternlogq \r\a2, \r\a3, \r\a4, .Lchi
    vpternlogq \r\a3, \r\a4, \r\()30, .Lchi
    vpternlogq \r\a4, \r\()30, \r\()31, .Lchi
.endm

.macro permutation r
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24
        vmovdqa64 \r\i, [rdi + 64 * \i]
    .endr
    lea     rax, [rsi + 8 * 24]

.p2align 5
2:
    parity  \r, 25, 0, 5, 10, 15, 20
    parity  \r, 26, 1, 6, 11, 16, 21
    parity  \r, 27, 2, 7, 12, 17, 22
    parity  \r, 28, 3, 8, 13, 18, 23
    parity  \r, 29, 4, 9, 14, 19, 24
    theta   \r, 29, 26, 0, 5, 10, 15, 20
    theta   \r, 25, 27, 1, 6, 11, 16, 21

    // On Intel CPUs one port rotates zmm registers, and 24 rotations in a row would idle the other.
    // So the rest of theta goes between them. There are registers for three columns' operands.
    vprolq  \r\()31, \r\()28, 1
    vprolq  \r\()29, \r\()29, 1
    vprolq  \r\()25, \r\()25, 1

    // Pi is one cycle of 24 words. Walked backwards, each of rho's rotations is also pi's move.
    move    \r, 30,  7, 6
    move    \r,  7, 10, 3
    move    \r, 10,  1, 1
    move    \r,  1,  6, 44
    move    \r,  6,  9, 20
    move    \r,  9, 22, 61
    move    \r, 22, 14, 39
    move    \r, 14, 20, 18
    move    \r, 20,  2, 62
    move    \r,  2, 12, 43
    move    \r, 12, 13, 25
    move    \r, 13, 19, 8
    move    \r, 19, 23, 56
    move    \r, 23, 15, 41
    move    \r, 15,  4, 27
    move    \r,  4, 24, 14
    move    \r, 24, 21, 2
    move    \r, 21,  8, 55
    move    \r,  8, 16, 45
    move    \r, 16,  5, 36
    move    \r,  5,  3, 28
    move    \r,  3, 18, 21
    move    \r, 18, 17, 15
    move    \r, 17, 11, 10
    vmovdqa64 \r\()11, \r\()30

    chi     \r, 0, 1, 2, 3, 4
    vpbroadcastq \r\()30, qword ptr [rsi]
    vpxorq  \r\()0, \r\()0, \r\()30 // iota
    chi     \r, 5, 6, 7, 8, 9
    chi     \r, 10, 11, 12, 13, 14
    chi     \r, 15, 16, 17, 18, 19
    chi     \r, 20, 21, 22, 23, 24

    add     rsi, 8
    cmp     rsi, rax
    jne     2b

    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24
        vmovdqa64 [rdi + 64 * \i], \r\i
    .endr
.endm

.if {lanes} == 8
    permutation zmm
.else
    permutation ymm
.endif

    // Leaves no state in the registers.
.irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vpxord  xmm\i, xmm\i, xmm\i
.endr
    vzeroall
    ret

// Macros are global to the assembler, and this file is included more than once.
.irp name, parity, theta, move, chi, permutation
    .purgem \name
.endr
