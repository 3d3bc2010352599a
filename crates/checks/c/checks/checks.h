/* The checks that need libssl in the same process. `cargo xtask openssl` builds and runs them.
 *
 * They run in a folder with an IDENTITY.pem per certificate and its key, and with
 * OPENSSL_MODULES naming the folder of kemlane.so. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* library.c */

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

struct library {
    OSSL_LIB_CTX *context;
    OSSL_PROVIDER *stock, *kemlane;
};

struct library open_stock(void);
struct library open_with_kemlane(void);
void close_library(struct library library);
uint64_t counter(struct library library, const char *name);
bool kemlane_gave_a_reason(void);

struct bytes {
    size_t length;
    unsigned char data[32768];
};

bool same_bytes(const struct bytes *a, const struct bytes *b);
void parse_hex(struct bytes *bytes, const char *hex);
void print_hex(const unsigned char *data, size_t length);
bool read_words(char **words, size_t count);

/* handshake.c */

struct endpoints {
    SSL_CTX *client, *server;
};

enum progress { FAILED, WAITING, FINISHED };

struct endpoints endpoints_new(struct library library, const char *group, const char *identity);
void endpoints_free(struct endpoints endpoints);
void require_client_certificate(struct endpoints endpoints, const char *identity);
SSL *connection_new(SSL_CTX *endpoint);
enum progress answer(SSL *connection, struct bytes *flight);
void first_flight(SSL_CTX *endpoint, struct bytes *flight);
void handshake(struct endpoints endpoints);

/* hello.c */

struct share {
    unsigned char *data;
    size_t length;
    /* The 16-bit lengths that enclose it. */
    unsigned char *lengths[6];
    size_t depth;
};

struct share find_share(struct bytes *flight);
void resize_share(struct bytes *flight, int change);
int find_alert(const struct bytes *flight);

/* kem.c */

EVP_PKEY *generate(struct library library, const char *algorithm, const char *query);
EVP_PKEY *import(struct library library, const char *algorithm, const char *query, int selection,
                 OSSL_PARAM *parts);
EVP_PKEY_CTX *decapsulator(struct library library, EVP_PKEY *key);
void encapsulate(struct library library, EVP_PKEY *key, struct bytes *ciphertext,
                 struct bytes *secret);
bool decapsulate_with(EVP_PKEY_CTX *operation, const struct bytes *ciphertext,
                      struct bytes *secret);
bool decapsulate(struct library library, EVP_PKEY *key, const struct bytes *ciphertext,
                 struct bytes *secret);
bool is_from(const EVP_PKEY *key, const char *provider);

/* The commands. Each takes its arguments, which end in a null pointer. */

void list_groups(char **arguments);
void damage_shares(char **arguments);
void measure_memory(char **arguments);
void load_in_threads(char **arguments);
void unload_under_threads(char **arguments);
void fork_workers(char **arguments);
void run_async(char **arguments);
void overflow_async_stack(char **arguments);
void try_stack_sizes(char **arguments);
void check_reusable_key(char **arguments);
void check_key_against_stock(char **arguments);
void check_single_use_key(char **arguments);
void answer_acvp(char **arguments);
