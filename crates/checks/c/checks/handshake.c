/* TLS 1.3 handshakes in memory, a flight at a time. */
#include "checks.h"

static SSL_CTX *endpoint_new(struct library library, const SSL_METHOD *role, const char *group)
{
    SSL_CTX *endpoint = SSL_CTX_new_ex(library.context, NULL, role);
    REQUIRE(endpoint);
    REQUIRE(SSL_CTX_set_min_proto_version(endpoint, TLS1_3_VERSION));
    REQUIRE(SSL_CTX_set1_groups_list(endpoint, group));
    REQUIRE(SSL_CTX_set_num_tickets(endpoint, 0));
    SSL_CTX_set_session_cache_mode(endpoint, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(endpoint, SSL_MODE_NO_AUTO_CHAIN);
    return endpoint;
}

static void authenticate(SSL_CTX *prover, SSL_CTX *verifier, const char *identity)
{
    char file[64];
    REQUIRE(snprintf(file, sizeof file, "%s.pem", identity) < (int)sizeof file);
    REQUIRE(SSL_CTX_use_certificate_file(prover, file, SSL_FILETYPE_PEM));
    REQUIRE(SSL_CTX_use_PrivateKey_file(prover, file, SSL_FILETYPE_PEM));
    X509_STORE *trusted = SSL_CTX_get_cert_store(verifier);
    REQUIRE(X509_STORE_add_cert(trusted, SSL_CTX_get0_certificate(prover)));
    SSL_CTX_set_verify(verifier, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
}

/* Both know one group only, so a finished handshake has used it. */
struct endpoints endpoints_new(struct library library, const char *group, const char *identity)
{
    struct endpoints endpoints = {
        .client = endpoint_new(library, TLS_client_method(), group),
        .server = endpoint_new(library, TLS_server_method(), group),
    };
    authenticate(endpoints.server, endpoints.client, identity);
    return endpoints;
}

void endpoints_free(struct endpoints endpoints)
{
    SSL_CTX_free(endpoints.client);
    SSL_CTX_free(endpoints.server);
}

void require_client_certificate(struct endpoints endpoints, const char *identity)
{
    authenticate(endpoints.client, endpoints.server, identity);
}

SSL *connection_new(SSL_CTX *endpoint)
{
    SSL *connection = SSL_new(endpoint);
    BIO *input = BIO_new(BIO_s_mem()), *output = BIO_new(BIO_s_mem());
    REQUIRE(connection && input && output);
    SSL_set_bio(connection, input, output);
    if (SSL_is_server(connection))
        SSL_set_accept_state(connection);
    else
        SSL_set_connect_state(connection);
    return connection;
}

/* Reads the peer's flight, and leaves the reply in its place. */
enum progress answer(SSL *connection, struct bytes *flight)
{
    int length = (int)flight->length;
    REQUIRE(length == 0 || BIO_write(SSL_get_rbio(connection), flight->data, length) == length);
    int outcome = SSL_get_error(connection, SSL_do_handshake(connection));
    length = BIO_read(SSL_get_wbio(connection), flight->data, sizeof flight->data);
    REQUIRE(BIO_pending(SSL_get_wbio(connection)) == 0);
    flight->length = length > 0 ? (size_t)length : 0;
    return outcome == SSL_ERROR_NONE ? FINISHED : outcome == SSL_ERROR_WANT_READ ? WAITING : FAILED;
}

/* A new connection answers the flight, which is empty for a client, and is then abandoned. */
void first_flight(SSL_CTX *endpoint, struct bytes *flight)
{
    SSL *connection = connection_new(endpoint);
    REQUIRE(answer(connection, flight) == WAITING);
    SSL_free(connection);
}

void handshake(struct endpoints endpoints)
{
    SSL *client = connection_new(endpoints.client), *server = connection_new(endpoints.server);
    struct bytes flight;
    flight.length = 0;
    REQUIRE(answer(client, &flight) == WAITING);
    REQUIRE(answer(server, &flight) == WAITING);
    REQUIRE(answer(client, &flight) == FINISHED);
    REQUIRE(answer(server, &flight) == FINISHED);
    REQUIRE(ERR_peek_error() == 0);
    SSL_free(client);
    SSL_free(server);
}
