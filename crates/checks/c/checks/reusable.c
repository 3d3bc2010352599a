/* Keys that may be kept: copied, exported, imported and used again. Arguments: ALGORITHM. */
#include "checks.h"

static EVP_PKEY *transfer(EVP_PKEY *key, int selection, struct library to, const char *query)
{
    OSSL_PARAM *parts = NULL;
    REQUIRE(EVP_PKEY_todata(key, selection, &parts) > 0);
    EVP_PKEY *copy = import(to, EVP_PKEY_get0_type_name(key), query, selection, parts);
    REQUIRE(copy);
    OSSL_PARAM_free(parts);
    return copy;
}

static void require_pair(struct library sender, EVP_PKEY *public, struct library receiver,
                         EVP_PKEY *private)
{
    struct bytes ciphertext, sent, received;
    encapsulate(sender, public, &ciphertext, &sent);
    REQUIRE(decapsulate(receiver, private, &ciphertext, &received));
    REQUIRE(same_bytes(&sent, &received));
}

void check_reusable_key(char **arguments)
{
    struct library ours = open_with_kemlane();
    EVP_PKEY *key = generate(ours, arguments[0], NULL), *other = generate(ours, arguments[0], NULL);
    REQUIRE(is_from(key, "kemlane"));
    for (int i = 0; i < 3; i++)
        require_pair(ours, key, ours, key);
    REQUIRE(counter(ours, "kemlane-decapsulate") == 3);

    EVP_PKEY *public = transfer(key, EVP_PKEY_PUBLIC_KEY, ours, NULL);
    EVP_PKEY *imported = transfer(key, EVP_PKEY_KEYPAIR, ours, NULL);
    EVP_PKEY *duplicate = EVP_PKEY_dup(key);
    REQUIRE(duplicate && EVP_PKEY_eq(key, duplicate) == 1);
    REQUIRE(EVP_PKEY_eq(key, imported) == 1 && EVP_PKEY_eq(key, public) == 1);
    REQUIRE(EVP_PKEY_eq(key, other) == 0);
    EVP_PKEY_free(key);
    require_pair(ours, public, ours, imported);
    require_pair(ours, public, ours, duplicate);
    REQUIRE(ERR_peek_error() == 0);

    struct bytes ciphertext, sent, received;
    encapsulate(ours, public, &ciphertext, &sent);
    REQUIRE(decapsulate(ours, other, &ciphertext, &received) && !same_bytes(&sent, &received));
    REQUIRE(!decapsulate(ours, public, &ciphertext, &received) && kemlane_gave_a_reason());

    EVP_PKEY_CTX *operation = decapsulator(ours, imported);
    size_t too_little = sent.length - 1;
    REQUIRE(operation && EVP_PKEY_decapsulate(operation, received.data, &too_little,
                                              ciphertext.data, ciphertext.length) <= 0);
    REQUIRE(kemlane_gave_a_reason());
    REQUIRE(decapsulate_with(operation, &ciphertext, &received) && same_bytes(&sent, &received));

    EVP_PKEY_CTX_free(operation);
    EVP_PKEY_free(other);
    EVP_PKEY_free(public);
    EVP_PKEY_free(imported);
    EVP_PKEY_free(duplicate);
    close_library(ours);
}

static void require_same_part(EVP_PKEY *a, EVP_PKEY *b, const char *name)
{
    struct bytes of_a, of_b;
    REQUIRE(EVP_PKEY_get_octet_string_param(b, name, of_b.data, sizeof of_b.data, &of_b.length));
    REQUIRE(EVP_PKEY_get_octet_string_param(a, name, of_a.data, sizeof of_a.data, &of_a.length));
    REQUIRE(same_bytes(&of_a, &of_b));
}

static void require_same_key(EVP_PKEY *a, EVP_PKEY *b)
{
    REQUIRE(EVP_PKEY_get_bits(a) == EVP_PKEY_get_bits(b));
    REQUIRE(EVP_PKEY_get_security_bits(a) == EVP_PKEY_get_security_bits(b));
    REQUIRE(EVP_PKEY_get_size(a) == EVP_PKEY_get_size(b));
    require_same_part(a, b, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY);
}

/* Takes each half of a key from one library to the other, and the private one back. */
static void round_trip(const char *algorithm, struct library home, const char *query,
                       struct library away)
{
    EVP_PKEY *key = generate(home, algorithm, query);
    EVP_PKEY *public = transfer(key, EVP_PKEY_PUBLIC_KEY, away, NULL);
    require_same_key(public, key);
    require_pair(away, public, home, key);
    /* OpenSSL can neither export nor import the private keys of its hybrids on NIST curves. */
    if (strncmp(algorithm, "SecP", 4) != 0) {
        EVP_PKEY *there = transfer(key, EVP_PKEY_KEYPAIR, away, NULL);
        EVP_PKEY *back = transfer(there, EVP_PKEY_KEYPAIR, home, query);
        require_same_part(there, key, OSSL_PKEY_PARAM_PRIV_KEY);
        require_pair(home, key, away, there);
        require_pair(away, there, home, back);
        REQUIRE(EVP_PKEY_eq(key, back) == 1);
        EVP_PKEY_free(there);
        EVP_PKEY_free(back);
    }
    EVP_PKEY_free(key);
    EVP_PKEY_free(public);
}

/* The algorithm need not be Kemlane's: OpenSSL's own hybrids fetch ML-KEM by name. */
void check_key_against_stock(char **arguments)
{
    struct library ours = open_with_kemlane(), stock = open_stock();
    round_trip(arguments[0], ours, NULL, stock);
    round_trip(arguments[0], stock, NULL, ours);
    /* The default provider's keys, while Kemlane is preferred for what is done with them. */
    round_trip(arguments[0], ours, "provider=default", stock);
    close_library(ours);
    close_library(stock);
}
