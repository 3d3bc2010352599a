/* Finds and changes the key share in a ClientHello or a ServerHello (RFC 8446, section 4.1). */
#include "checks.h"

static size_t read16(const unsigned char *field)
{
    return (size_t)field[0] << 8 | field[1];
}

static unsigned char *enter(struct share *share, unsigned char *length)
{
    share->lengths[share->depth++] = length;
    return length + 2;
}

/* The flight is libssl's own, so it is well formed, and its hello fills the first record. */
struct share find_share(struct bytes *flight)
{
    struct share share = {0};
    REQUIRE(flight->length > SSL3_RT_HEADER_LENGTH && flight->data[0] == SSL3_RT_HANDSHAKE);
    unsigned char *at = enter(&share, flight->data + 3);
    const unsigned char *end = at + read16(at - 2);
    bool from_client = at[0] == SSL3_MT_CLIENT_HELLO;
    at = enter(&share, at + 2) + 2 + SSL3_RANDOM_SIZE;
    at += 1 + at[0];                        /* The session's id. */
    at += from_client ? 2 + read16(at) : 2; /* Cipher suites. */
    at += from_client ? 1 + at[0] : 1;      /* Compression. */
    at = enter(&share, at);
    while (at < end && read16(at) != TLSEXT_TYPE_key_share)
        at += 4 + read16(at + 2);
    REQUIRE(at < end);
    at = enter(&share, at + 2);
    if (from_client)
        at = enter(&share, at);
    share.data = enter(&share, at + 2);
    share.length = read16(share.data - 2);
    return share;
}

/* Cuts the share's end, or adds zeroes there. */
void resize_share(struct bytes *flight, int change)
{
    struct share share = find_share(flight);
    unsigned char *end = share.data + share.length;
    REQUIRE(change > -(int)share.length && flight->length + change <= sizeof flight->data);
    memmove(end + change, end, flight->data + flight->length - end);
    if (change > 0)
        memset(end, 0, change);
    flight->length += change;
    for (size_t i = 0; i < share.depth; i++) {
        size_t length = read16(share.lengths[i]) + change;
        share.lengths[i][0] = length >> 8;
        share.lengths[i][1] = length & 0xFF;
    }
}

/* The description of an alert in the clear, or 0. */
int find_alert(const struct bytes *flight)
{
    const unsigned char *record = flight->data, *end = record + flight->length;
    for (; record < end; record += SSL3_RT_HEADER_LENGTH + read16(record + 3)) {
        if (record[0] == SSL3_RT_ALERT)
            return record[SSL3_RT_HEADER_LENGTH + 1];
    }
    return 0;
}
