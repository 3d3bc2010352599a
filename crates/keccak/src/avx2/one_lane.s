// Keccak-f[1600] on one lane of four interleaved states, with BMI1 and BMI2.
//
//   rdi        the buffer that this round reads, pointing at its middle word for shorter offsets
//   rsi        the buffer that it writes; the two swap after each round
//   rdx        this round's constant
//   r8-r12     the column parities C, or the plane B that enters chi
//   r13-r15, rbx, rbp   theta's D
//   rax        scratch

.macro load reg, x, y
    mov     \reg, [rdi + 32 * (\x + 5 * \y - 12)]
.endm

.macro mix reg, x, y
    xor     \reg, [rdi + 32 * (\x + 5 * \y - 12)]
.endm

.macro store x, y, reg
    mov     [rsi + 32 * (\x + 5 * \y - 12)], \reg
.endm

// \d = \left ^ (\right <<< 1)
.macro theta d, left, right
    rorx    \d, \right, 63
    xor     \d, \left
.endm

// \b = (word (\x, \y) ^ \d) <<< \n. Passing D itself as \b consumes it, and saves a move.
.macro fetch b, x, y, d, n
    .ifc \b, \d
        mix     \b, \x, \y
    .else
        load    \b, \x, \y
        xor     \b, \d
    .endif
    .if \n
        rorx    \b, \b, 64 - \n
    .endif
.endm

// Word (\x, \y) = \out = \b0 ^ (~\b1 & \b2)
.macro chi x, y, out, b0, b1, b2
    andn    \out, \b1, \b2
    xor     \out, \b0
    .if \x == 0 && \y == 0
        xor \out, [rdx] // iota
    .endif
    store   \x, \y, \out
.endm

.macro chi_plane y
    chi     0, \y, rax, r8, r9, r10
    chi     1, \y, rax, r9, r10, r11
    chi     2, \y, rax, r10, r11, r12
    chi     3, \y, rax, r11, r12, r8
    chi     4, \y, rax, r12, r8, r9
.endm

.irp reg, rbx, rbp, r12, r13, r14, r15
    push    \reg
.endr
    add     rdi, 12 * 32
    add     rsi, 12 * 32
    lea     rcx, [rdx + 8 * 24]
    load    r8, 0, 4
    load    r9, 1, 4
    load    r10, 2, 4
    load    r11, 3, 4
    load    r12, 4, 4

.p2align 5
2:
    // Each round leaves plane 4 in r8-r12.
.irp y, 0, 1, 2, 3
    mix     r8, 0, \y
    mix     r9, 1, \y
    mix     r10, 2, \y
    mix     r11, 3, \y
    mix     r12, 4, \y
.endr
    theta   r13, r12, r9
    theta   r14, r8, r10
    theta   r15, r9, r11
    theta   rbx, r10, r12
    theta   rbp, r11, r8

    // Pi: word (x, y) of the result comes from word (x + 3y, x). The last column is rho's offset.
    fetch   r8,  0, 0, r13, 0
    fetch   r9,  1, 1, r14, 44
    fetch   r10, 2, 2, r15, 43
    fetch   r11, 3, 3, rbx, 21
    fetch   r12, 4, 4, rbp, 14
    chi_plane 0

    fetch   r8,  3, 0, rbx, 28
    fetch   r9,  4, 1, rbp, 20
    fetch   r10, 0, 2, r13, 3
    fetch   r11, 1, 3, r14, 45
    fetch   r12, 2, 4, r15, 61
    chi_plane 1

    fetch   r8,  1, 0, r14, 1
    fetch   r9,  2, 1, r15, 6
    fetch   r10, 3, 2, rbx, 25
    fetch   r11, 4, 3, rbp, 8
    fetch   r12, 0, 4, r13, 18
    chi_plane 2

    fetch   r8,  4, 0, rbp, 27
    fetch   r9,  0, 1, r13, 36
    fetch   r10, 1, 2, r14, 10
    fetch   r11, 2, 3, r15, 15
    fetch   r12, 3, 4, rbx, 56
    chi_plane 3

    fetch   r15, 2, 0, r15, 62
    fetch   rbx, 3, 1, rbx, 55
    fetch   rbp, 4, 2, rbp, 39
    fetch   r13, 0, 3, r13, 41
    fetch   r14, 1, 4, r14, 2
    chi     0, 4, r8,  r15, rbx, rbp
    chi     1, 4, r9,  rbx, rbp, r13
    chi     2, 4, r10, rbp, r13, r14
    chi     3, 4, r11, r13, r14, r15
    chi     4, 4, r12, r14, r15, rbx

    xchg    rdi, rsi
    add     rdx, 8
    cmp     rdx, rcx
    jne     2b

.irp reg, eax, r8d, r9d, r10d, r11d
    xor     \reg, \reg // Leaves no state in the registers.
.endr
.irp reg, r15, r14, r13, r12, rbp, rbx
    pop     \reg
.endr
    ret

// Macros are global to the assembler.
.irp name, load, mix, store, theta, fetch, chi, chi_plane
    .purgem \name
.endr
