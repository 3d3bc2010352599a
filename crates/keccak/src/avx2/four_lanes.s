// Keccak-f[1600] on four interleaved states.
//
//   rdi        the buffer that this round reads: word (x, y) is at 32 * (x + 5y)
//   rsi        the buffer that it writes; the two swap after each round
//   rdx, rcx   the constants, and this round's constant
//   ymm0-4     the column parities C, then the plane B that enters chi
//   ymm5-9     theta's D
//   ymm10-14   plane y = 4, which stays in registers from round to round
//   ymm15      scratch

// Rotates each word of \v left by \n bits.
.macro rotate v, n
    .if \n == 0
    .elseif \n == 1
        vpsrlq  ymm15, \v, 63
        vpaddq  \v, \v, \v
        vpor    \v, \v, ymm15
    .elseif (\n & 7) == 0
        vpshufb \v, \v, [rdx + {byte_rotations} + 4 * \n]
    .elseif {multiply} && \n < 16
        // Multiplying by 2^n splits each 16 bits into those that stay and those that move up by 16.
        vpmulhuw ymm15, \v, [rdx + {powers_of_two} + 32 * \n]
        vpmullw \v, \v, [rdx + {powers_of_two} + 32 * \n]
        vpshufb ymm15, ymm15, [rdx + {byte_rotations} + 4 * 16]
        vpor    \v, \v, ymm15
    .else
        vpsrlq  ymm15, \v, 64 - \n
        vpsllq  \v, \v, \n
        vpor    \v, \v, ymm15
    .endif
.endm

// \c = the parity of column \x. Its word y = 4, \top, is the last to be ready.
.macro parity c, x, top
    vmovdqa \c, [rdi + 32 * (\x + 0)]
    vpxor   \c, \c, [rdi + 32 * (\x + 5)]
    vpxor   \c, \c, [rdi + 32 * (\x + 10)]
    vpxor   \c, \c, [rdi + 32 * (\x + 15)]
    vpxor   \c, \c, \top
.endm

// \d = \left ^ (\right <<< 1)
.macro theta d, left, right
    vpsrlq  ymm15, \right, 63
    vpaddq  \d, \right, \right
    vpxor   ymm15, ymm15, \left
    vpxor   \d, \d, ymm15
.endm

// \b = (word (\x, \y) ^ \d) <<< \n
.macro fetch b, x, y, d, n
    vpxor   \b, \d, [rdi + 32 * (\x + 5 * \y)]
    rotate  \b, \n
.endm

// The same for the word of plane 4 that is in \top.
.macro fetch_top b, top, d, n
    vpxor   \b, \d, \top
    rotate  \b, \n
.endm

// \out = \b0 ^ (~\b1 & \b2)
.macro chi out, b0, b1, b2
    vpandn  \out, \b1, \b2
    vpxor   \out, \out, \b0
.endm

.macro chi_store x, y, b0, b1, b2
    chi     ymm15, \b0, \b1, \b2
    .if \x == 0 && \y == 0
        vpxor ymm15, ymm15, [rcx] // iota
    .endif
    vmovdqa [rsi + 32 * (\x + 5 * \y)], ymm15
.endm

.macro chi_plane y
    chi_store 0, \y, ymm0, ymm1, ymm2
    chi_store 1, \y, ymm1, ymm2, ymm3
    chi_store 2, \y, ymm2, ymm3, ymm4
    chi_store 3, \y, ymm3, ymm4, ymm0
    chi_store 4, \y, ymm4, ymm0, ymm1
.endm

    lea     rcx, [rdx + {round_constants}]
    lea     rax, [rcx + 32 * 24]
    vmovdqa ymm10, [rdi + 32 * 20]
    vmovdqa ymm11, [rdi + 32 * 21]
    vmovdqa ymm12, [rdi + 32 * 22]
    vmovdqa ymm13, [rdi + 32 * 23]
    vmovdqa ymm14, [rdi + 32 * 24]

.p2align 5
2:
    parity  ymm1, 1, ymm11
    parity  ymm4, 4, ymm14
    parity  ymm2, 2, ymm12
    parity  ymm0, 0, ymm10
    parity  ymm3, 3, ymm13
    theta   ymm5, ymm4, ymm1
    theta   ymm6, ymm0, ymm2
    theta   ymm7, ymm1, ymm3
    theta   ymm8, ymm2, ymm4
    theta   ymm9, ymm3, ymm0

    // Pi: word (x, y) of the result comes from word (x + 3y, x). The last column is rho's offset.
    fetch     ymm0, 0, 0,  ymm5, 0
    fetch     ymm1, 1, 1,  ymm6, 44
    fetch     ymm2, 2, 2,  ymm7, 43
    fetch     ymm3, 3, 3,  ymm8, 21
    fetch_top ymm4, ymm14, ymm9, 14
    chi_plane 0

    fetch     ymm0, 3, 0,  ymm8, 28
    fetch     ymm1, 4, 1,  ymm9, 20
    fetch     ymm2, 0, 2,  ymm5, 3
    fetch     ymm3, 1, 3,  ymm6, 45
    fetch_top ymm4, ymm12, ymm7, 61
    chi_plane 1

    fetch     ymm0, 1, 0,  ymm6, 1
    fetch     ymm1, 2, 1,  ymm7, 6
    fetch     ymm2, 3, 2,  ymm8, 25
    fetch     ymm3, 4, 3,  ymm9, 8
    fetch_top ymm4, ymm10, ymm5, 18
    chi_plane 2

    fetch     ymm0, 4, 0,  ymm9, 27
    fetch     ymm1, 0, 1,  ymm5, 36
    fetch     ymm2, 1, 2,  ymm6, 10
    fetch     ymm3, 2, 3,  ymm7, 15
    fetch_top ymm4, ymm13, ymm8, 56
    chi_plane 3

    fetch     ymm0, 2, 0,  ymm7, 62
    fetch     ymm1, 3, 1,  ymm8, 55
    fetch     ymm2, 4, 2,  ymm9, 39
    fetch     ymm3, 0, 3,  ymm5, 41
    fetch_top ymm4, ymm11, ymm6, 2
    chi     ymm10, ymm0, ymm1, ymm2
    chi     ymm11, ymm1, ymm2, ymm3
    chi     ymm12, ymm2, ymm3, ymm4
    chi     ymm13, ymm3, ymm4, ymm0
    chi     ymm14, ymm4, ymm0, ymm1

    xchg    rdi, rsi
    add     rcx, 32
    cmp     rcx, rax
    jne     2b

    vmovdqa [rdi + 32 * 20], ymm10
    vmovdqa [rdi + 32 * 21], ymm11
    vmovdqa [rdi + 32 * 22], ymm12
    vmovdqa [rdi + 32 * 23], ymm13
    vmovdqa [rdi + 32 * 24], ymm14
    vzeroall // Leaves no state in the registers.
    ret

// Macros are global to the assembler, and this file is included more than once.
.irp name, rotate, parity, theta, fetch, fetch_top, chi, chi_store, chi_plane
    .purgem \name
.endr
