/* Library contexts with and without Kemlane, and the checks' input and output. */
#include "checks.h"

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    ERR_print_errors_fp(stderr);
    fflush(stdout);
    _Exit(1); /* Other threads may still be inside OpenSSL. */
}

struct library open_stock(void)
{
    struct library library = {.context = OSSL_LIB_CTX_new()};
    REQUIRE(library.context);
    REQUIRE(library.stock = OSSL_PROVIDER_load(library.context, "default"));
    return library;
}

struct library open_with_kemlane(void)
{
    struct library library = open_stock();
    REQUIRE(library.kemlane = OSSL_PROVIDER_load(library.context, "kemlane"));
    REQUIRE(EVP_set_default_properties(library.context, "?provider=kemlane"));
    REQUIRE(ERR_peek_error() == 0);
    return library;
}

void close_library(struct library library)
{
    REQUIRE(!library.kemlane || OSSL_PROVIDER_unload(library.kemlane));
    REQUIRE(OSSL_PROVIDER_unload(library.stock));
    OSSL_LIB_CTX_free(library.context);
}

uint64_t counter(struct library library, const char *name)
{
    uint64_t value = 0;
    OSSL_PARAM request[] = {OSSL_PARAM_uint64(name, &value), OSSL_PARAM_END};
    REQUIRE(OSSL_PROVIDER_get_params(library.kemlane, request));
    REQUIRE(OSSL_PARAM_modified(request));
    return value;
}

/* Empties the error queue. */
bool kemlane_gave_a_reason(void)
{
    bool found = false;
    for (unsigned long error; (error = ERR_get_error());) {
        const char *source = ERR_lib_error_string(error);
        found |= source && strcmp(source, "kemlane") == 0 && ERR_reason_error_string(error);
    }
    return found;
}

static int print_group(const OSSL_PARAM group[], void *unused)
{
    (void)unused;
    const char *name;
    unsigned code_point;
    REQUIRE(OSSL_PARAM_get_utf8_string_ptr(
        OSSL_PARAM_locate_const(group, OSSL_CAPABILITY_TLS_GROUP_NAME), &name));
    REQUIRE(OSSL_PARAM_get_uint(OSSL_PARAM_locate_const(group, OSSL_CAPABILITY_TLS_GROUP_ID),
                                &code_point));
    printf("%s %u\n", name, code_point);
    return 1;
}

/* Prints each group that the provider declares, with its code point. */
void list_groups(char **arguments)
{
    (void)arguments;
    struct library library = open_with_kemlane();
    REQUIRE(OSSL_PROVIDER_get_capabilities(library.kemlane, "TLS-GROUP", print_group, NULL));
    SSL_CTX *endpoint = SSL_CTX_new_ex(library.context, NULL, TLS_method());
    REQUIRE(endpoint && ERR_peek_error() == 0);
    SSL_CTX_free(endpoint);
    close_library(library);
}

bool same_bytes(const struct bytes *a, const struct bytes *b)
{
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

/* A hyphen stands for no bytes. */
void parse_hex(struct bytes *bytes, const char *hex)
{
    bytes->length = 0;
    if (strcmp(hex, "-") != 0)
        REQUIRE(OPENSSL_hexstr2buf_ex(bytes->data, sizeof bytes->data, &bytes->length, hex, 0));
}

void print_hex(const unsigned char *data, size_t length)
{
    for (size_t i = 0; i < length; i++)
        printf("%02X", data[i]);
}

/* Splits the next line of input. The words last until the next call. */
bool read_words(char **words, size_t count)
{
    static char *line;
    static size_t capacity;
    if (getline(&line, &capacity, stdin) < 0)
        return false;
    for (size_t i = 0; i < count; i++)
        REQUIRE(words[i] = strtok(i == 0 ? line : NULL, " \n"));
    return true;
}
