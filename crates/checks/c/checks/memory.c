/* Measures how much a process grows over many handshakes, good and bad. */
#include "checks.h"

#include <malloc.h>
#include <unistd.h>

enum fate { COMPLETED, ABANDONED, REFUSED_BY_SERVER, REFUSED_BY_CLIENT, FATES };

/* Most handshakes take the first group and P-256, for speed. One in so many takes another. */
enum { RARITY = 16, MOST_VARIANTS = 64, WARM_UP = 4096 };

static void *volatile planted;

static void play(struct endpoints endpoints, enum fate fate)
{
    if (fate == COMPLETED) {
        handshake(endpoints);
        return;
    }
    SSL *client = connection_new(endpoints.client), *server = connection_new(endpoints.server);
    struct bytes flight;
    flight.length = 0;
    REQUIRE(answer(client, &flight) == WAITING);
    if (fate == REFUSED_BY_SERVER) {
        struct share share = find_share(&flight);
        memset(share.data, 0xFF, share.length);
        REQUIRE(answer(server, &flight) == FAILED);
    } else {
        REQUIRE(answer(server, &flight) == WAITING);
    }
    if (fate == REFUSED_BY_CLIENT) {
        resize_share(&flight, -1);
        REQUIRE(answer(client, &flight) == FAILED);
    }
    ERR_clear_error();
    SSL_free(client);
    SSL_free(server);
}

static long long heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Stacks and the key pool are mapped, not allocated. */
static long long mapped_outside_the_heap(void)
{
    long long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fscanf(file, "%lld", &pages) == 1);
    fclose(file);
    struct mallinfo2 heap = mallinfo2();
    return pages * sysconf(_SC_PAGESIZE) - heap.arena - heap.hblkhd;
}

/* Arguments: HANDSHAKES honest|leaky GROUP... A leaky run loses a byte at each refusal. */
void measure_memory(char **arguments)
{
    long handshakes = atol(arguments[0]);
    bool leaky = strcmp(arguments[1], "leaky") == 0;
    char **groups = arguments + 2;
    struct library library = open_with_kemlane();
    struct endpoints variants[MOST_VARIANTS];
    size_t count = 0;
    for (; groups[count]; count++) {
        REQUIRE(count + 1 < MOST_VARIANTS);
        variants[count] = endpoints_new(library, groups[count], "P-256");
    }
    variants[count++] = endpoints_new(library, groups[0], "ML-DSA-44");

    long long heap = 0, mapped = 0;
    uint64_t keys = 0;
    for (long i = 0; i < WARM_UP + handshakes; i++) {
        if (i == WARM_UP) {
            mapped = mapped_outside_the_heap();
            heap = heap_in_use();
            keys = counter(library, "kemlane-keygen");
        }
        long round = i / FATES;
        play(variants[round % RARITY ? 0 : round / RARITY % count], i % FATES);
        if (leaky && i % FATES >= REFUSED_BY_SERVER)
            planted = malloc(1);
    }
    REQUIRE(counter(library, "kemlane-keygen") - keys == (uint64_t)handshakes);
    REQUIRE(counter(library, "kemlane-sign") > 0);
    heap = heap_in_use() - heap;
    printf("%lld %lld\n", heap, mapped_outside_the_heap() - mapped);
    while (count > 0)
        endpoints_free(variants[--count]);
    close_library(library);
}
