// Keccak-f[1600] on one lane of two interleaved states, in general registers. Follows round.s.
//
// A logical instruction can rotate its last operand, so rho is never done by itself: word (X, Y)
// always lacks a left rotation by .LrhoXY, which each instruction that reads it makes up.
//
//   x0, x1, x2     on entry: the lane, the round constants and their end
//   x18            belongs to the platform; for want of it, word00 and effect0 share a register
//   x29, x30       hold parities, so a profiler or crash handler cannot walk the stack from here.
//                  Apple and Windows, whose ABIs forbid that, never choose this routine.

    name_plane 0, x3,  x4,  x5,  x6,  x7
    name_plane 1, x8,  x9,  x10, x11, x12
    name_plane 2, x13, x14, x15, x16, x17
    name_plane 3, x19, x20, x21, x22, x23
    name_plane 4, x24, x25, x26, x27, x28
    name_theta    x0,  x1,  x2,  x29, x30, x3

// The frame, above the saved registers.
.set .Llane, 96
.set .Lword00, 104
.set .Lconstants, 112
.set .Lframe, 128

// \out = \a \op (\b <<< \n)
.macro rotating op, out, a, b, n
    .if \n
        \op     \out, \a, \b, ror #((64 - (\n)) & 63)
    .else
        \op     \out, \a, \b
    .endif
.endm

.macro column x
    rotating eor, parity\x, word\x\()0, word\x\()1, (.Lrho\x\()1 - .Lrho\x\()0)
    rotating eor, parity\x, parity\x, word\x\()2, (.Lrho\x\()2 - .Lrho\x\()0)
    rotating eor, parity\x, parity\x, word\x\()3, (.Lrho\x\()3 - .Lrho\x\()0)
    rotating eor, parity\x, parity\x, word\x\()4, (.Lrho\x\()4 - .Lrho\x\()0)
    .if .Lrho\x\()0
        rotating orr, parity\x, xzr, parity\x, .Lrho\x\()0
    .endif
.endm

.macro theta d, left, right
    rotating eor, \d, \left, \right, 1
.endm

.macro copy to, from
    mov     \to, \from
.endm

.macro fetch b, a, d, unused, lacking
    rotating eor, \b, \d, \a, \lacking
.endm

// Words \a, \b and \c are neighbours. The first takes in ~\b & \c, in two steps.
.macro chi step, scratch, a, b, c
    .if \step == 0
        rotating bic, \scratch, word\c, word\b, (.Lrho\b - .Lrho\c)
    .else
        rotating eor, word\a, word\a, \scratch, (.Lrho\c - .Lrho\a)
    .endif
.endm

.macro callee_saved op
    \op     x29, x30, [sp]
    \op     x19, x20, [sp, 16]
    \op     x21, x22, [sp, 32]
    \op     x23, x24, [sp, 48]
    \op     x25, x26, [sp, 64]
    \op     x27, x28, [sp, 80]
.endm

    sub     sp, sp, .Lframe
    callee_saved stp
    str     x0, [sp, .Llane]
    stp     x1, x2, [sp, .Lconstants]
.irp x, 0, 1, 2, 3, 4
    .irp y, 0, 1, 2, 3, 4
        ldr     word\x\y, [x0, 16 * (\x + 5 * \y)]
        rotating orr, word\x\y, xzr, word\x\y, (-.Lrho\x\y)
    .endr
.endr

2:
.irp x, 4, 1, 3, 0, 2
    column  \x
.endr
    str     word00, [sp, .Lword00]
    theta_rho_pi
    ldr     parity0, [sp, .Lword00]
    eor     word00, effect0, parity0
.irp y, 0, 1, 2, 3, 4
    .irp step, 0, 1
        chi     \step, parity0, 0\y, 1\y, 2\y
        chi     \step, parity1, 1\y, 2\y, 3\y
        chi     \step, parity2, 2\y, 3\y, 4\y
        chi     \step, parity3, 3\y, 4\y, 0\y
        chi     \step, parity4, 4\y, 0\y, 1\y
    .endr
.endr
    ldp     x1, x2, [sp, .Lconstants]
    ldr     x0, [x1], 8
    str     x1, [sp, .Lconstants]
    eor     word00, word00, x0 // iota
    cmp     x1, x2
    b.ne    2b

    ldr     x0, [sp, .Llane]
.irp x, 0, 1, 2, 3, 4
    .irp y, 0, 1, 2, 3, 4
        rotating orr, word\x\y, xzr, word\x\y, .Lrho\x\y
        str     word\x\y, [x0, 16 * (\x + 5 * \y)]
    .endr
.endr
.irp i, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    mov     x\i, 0 // Leaves no state in the registers,
.endr
    str     xzr, [sp, .Lword00] // nor on the stack.
    callee_saved ldp
    add     sp, sp, .Lframe
    ret

    forget_names
.irp name, forget_names, rotating, callee_saved
    .purgem \name
.endr
