// Theta, rho and pi on a state that stays in registers, for one_lane.s and two_lanes.s.
// Each of those says how a step is done, and names these registers:
//
//   wordXY              the state
//   parity0-parity4     theta's C, and then scratch
//   effect0             theta's D[0]; each other D overwrites a parity that has served

.macro name_plane y, r0, r1, r2, r3, r4
    word0\y .req \r0
    word1\y .req \r1
    word2\y .req \r2
    word3\y .req \r3
    word4\y .req \r4
.endm

.macro name_theta c0, c1, c2, c3, c4, d0
    parity0 .req \c0
    parity1 .req \c1
    parity2 .req \c2
    parity3 .req \c3
    parity4 .req \c4
    effect0 .req \d0
    effect1 .req \c0
    effect2 .req \c1
    effect3 .req \c2
    effect4 .req \c3
.endm

// .LrhoXY is rho's offset for the word that pi moves to (X, Y).
.macro offsets y, n0, n1, n2, n3, n4
    .set .Lrho0\y, \n0
    .set .Lrho1\y, \n1
    .set .Lrho2\y, \n2
    .set .Lrho3\y, \n3
    .set .Lrho4\y, \n4
.endm
    offsets 0,  0, 44, 43, 21, 14
    offsets 1, 28, 20,  3, 45, 61
    offsets 2,  1,  6, 25,  8, 18
    offsets 3, 27, 36, 10, 15, 56
    offsets 4, 62, 55, 39, 41,  2

// Pi fills word (\x, \y) from word (\from, \x), where \from = \x + 3 \y.
.macro fill x, y, from
    fetch   word\x\y, word\from\x, effect\from, .Lrho\x\y, .Lrho\from\x
.endm

// Leaves word (0, 0) to the caller: it only has to take in effect0.
.macro theta_rho_pi
    theta   effect0, parity4, parity1
    theta   effect2, parity1, parity3
    theta   effect4, parity3, parity0
    theta   effect1, parity0, parity2
    theta   effect3, parity2, parity4

    // Each word that is read is filled next. The cycle ends with its first word, set aside here.
    copy    parity4, word10
    fill    1, 0, 1
    fill    1, 1, 4
    fill    4, 1, 2
    fill    2, 4, 4
    fill    4, 2, 0
    fill    0, 4, 2
    fill    2, 0, 2
    fill    2, 2, 3
    fill    3, 2, 4
    fill    4, 3, 3
    fill    3, 4, 0
    fill    0, 3, 4
    fill    4, 0, 4
    fill    4, 4, 1
    fill    1, 4, 3
    fill    3, 1, 1
    fill    1, 3, 0
    fill    0, 1, 3
    fill    3, 0, 3
    fill    3, 3, 2
    fill    2, 3, 1
    fill    1, 2, 2
    fill    2, 1, 0
    fetch   word02, parity4, effect1, .Lrho02, .Lrho10
.endm

// Macros and register names are global to the assembler.
.macro forget_names
    .irp name, name_plane, name_theta, offsets, fill, theta_rho_pi, column, theta, copy, fetch, chi
        .purgem \name
    .endr
    .irp x, 0, 1, 2, 3, 4
        .unreq  parity\x
        .unreq  effect\x
        .irp y, 0, 1, 2, 3, 4
            .unreq  word\x\y
        .endr
    .endr
.endm
