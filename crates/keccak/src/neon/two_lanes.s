// Keccak-f[1600] on two interleaved states. Follows round.s.
//
//   x0     the states
//   x1     this round's constant
//   x2     the end of the constants
//   v31    scratch

    name_plane 0, v0,  v1,  v2,  v3,  v4
    name_plane 1, v5,  v6,  v7,  v8,  v9
    name_plane 2, v10, v11, v12, v13, v14
    name_plane 3, v15, v16, v17, v18, v19
    name_plane 4, v20, v21, v22, v23, v24
    name_theta    v25, v26, v27, v28, v29, v30

// \out = \a ^ \b ^ \c ^ \d ^ \e
.macro column out, a, b, c, d, e
    .if {all_sha3}
        eor3    \out, \a, \b, \c
        eor3    \out, \out, \d, \e
    .else
        eor     \out, \a, \b
        eor     v31.16b, \c, \d
        eor     \out, \out, v31.16b
        eor     \out, \out, \e
    .endif
.endm

// \d = \left ^ (\right <<< 1)
.macro theta d, left, right
    .if {some_sha3}
        rax1    \d\().2d, \left\().2d, \right\().2d
    .else
        add     v31.2d, \right\().2d, \right\().2d
        sri     v31.2d, \right\().2d, 63
        eor     \d\().16b, \left\().16b, v31.16b
    .endif
.endm

.macro copy to, from
    mov     \to\().16b, \from\().16b
.endm

// \b = (\a ^ \d) <<< \n. Where XAR has a single pipe, six of the 24 are left to the others.
.macro fetch b, a, d, n, unused
    .if {all_sha3} || ({some_sha3} && \n % 5)
        xar     \b\().2d, \a\().2d, \d\().2d, 64 - \n
    .else
        eor     v31.16b, \a\().16b, \d\().16b
        shl     \b\().2d, v31.2d, \n
        sri     \b\().2d, v31.2d, 64 - \n
    .endif
.endm

// Each word takes in ~(the next) & (the one after).
.macro chi a, b, c, d, e
    .if {all_sha3}
        mov     parity0.16b, \a
        mov     parity1.16b, \b
        bcax    \a, \a, \c, \b
        bcax    \b, \b, \d, \c
        bcax    \c, \c, \e, \d
        bcax    \d, \d, parity0.16b, \e
        bcax    \e, \e, parity1.16b, parity0.16b
    .else
        bic     parity0.16b, \c, \b
        bic     parity1.16b, \d, \c
        bic     parity2.16b, \e, \d
        bic     parity3.16b, \a, \e
        bic     parity4.16b, \b, \a
        eor     \a, \a, parity0.16b
        eor     \b, \b, parity1.16b
        eor     \c, \c, parity2.16b
        eor     \d, \d, parity3.16b
        eor     \e, \e, parity4.16b
    .endif
.endm

.irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24
    ldr     q\i, [x0, 16 * \i]
.endr

2:
.irp x, 4, 1, 3, 0, 2
    column  parity\x\().16b, word\x\()0.16b, word\x\()1.16b, word\x\()2.16b, word\x\()3.16b, word\x\()4.16b
.endr
    theta_rho_pi
    eor     word00.16b, word00.16b, effect0.16b
.irp y, 0, 1, 2, 3, 4
    chi     word0\y\().16b, word1\y\().16b, word2\y\().16b, word3\y\().16b, word4\y\().16b
.endr
    ld1r    {{v31.2d}}, [x1], 8
    eor     word00.16b, word00.16b, v31.16b // iota
    cmp     x1, x2
    b.ne    2b

.irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24
    str     q\i, [x0, 16 * \i]
    movi    v\i\().2d, 0 // Leaves no state in the registers.
.endr
.irp i, 25, 26, 27, 28, 29, 30, 31
    movi    v\i\().2d, 0
.endr

    forget_names
    .purgem forget_names
