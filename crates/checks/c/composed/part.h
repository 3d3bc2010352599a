/* One part of a hybrid, an ML-KEM or a curve, as a KEM on OpenSSL's own code. */
#pragma once

#include <stdbool.h>

#include <openssl/core_names.h>
#include <openssl/evp.h>

struct part {
    const char *algorithm, *curve;
    size_t offer_length, reply_length, secret_length;
};

/* It has the default provider alone, whatever the application has loaded. */
extern OSSL_LIB_CTX *primitives;

EVP_PKEY *generate_part(const struct part *part);
EVP_PKEY *import_part(const struct part *part, const unsigned char *share);
bool export_part(const struct part *part, EVP_PKEY *key, unsigned char *share);
bool encapsulate_part(const struct part *part, EVP_PKEY *key, unsigned char *reply,
                      unsigned char *secret);
bool decapsulate_part(const struct part *part, EVP_PKEY *key, const unsigned char *reply,
                      unsigned char *secret);
