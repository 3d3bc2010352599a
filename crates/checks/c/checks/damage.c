/* Shows what a client or a server does with a damaged key share. */
#include "checks.h"

/* Each line of input is GROUP client|server CHANGE_OF_LENGTH OFFSET HEX_TO_WRITE_THERE.
 * Each line of output is the alert that side sends, and whether Kemlane gave a reason. */
void damage_shares(char **arguments)
{
    (void)arguments;
    struct library library = open_with_kemlane();
    for (char *words[5]; read_words(words, COUNT(words));) {
        struct endpoints endpoints = endpoints_new(library, words[0], "P-256");
        SSL *client = connection_new(endpoints.client), *server = connection_new(endpoints.server);
        SSL *receiver = strcmp(words[1], "client") == 0 ? client : server;
        struct bytes flight = {0}, patch;
        REQUIRE(answer(client, &flight) == WAITING);
        REQUIRE(receiver == server || answer(server, &flight) == WAITING);

        struct share share = find_share(&flight);
        size_t offset = strtoul(words[3], NULL, 10);
        parse_hex(&patch, words[4]);
        REQUIRE(offset + patch.length <= share.length);
        memcpy(share.data + offset, patch.data, patch.length);
        resize_share(&flight, atoi(words[2]));

        bool failed = answer(receiver, &flight) == FAILED;
        int alert = find_alert(&flight);
        REQUIRE(failed == (alert != 0));
        printf("alert=%d reason=%s\n", alert, kemlane_gave_a_reason() ? "ours" : "none");
        SSL_free(client);
        SSL_free(server);
        endpoints_free(endpoints);
    }
    close_library(library);
}
