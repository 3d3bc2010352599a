/* Preloaded, this gives every context a security callback that allows anything. It takes the place
 * of the provider's, so that an old libssl shows its flaw. */
#include <dlfcn.h>
#include <openssl/ssl.h>

static int allow(const SSL *connection, const SSL_CTX *context, int question, int bits, int nid,
                 void *subject, void *data)
{
    (void)connection, (void)context, (void)question, (void)bits, (void)nid;
    (void)subject, (void)data;
    return 1;
}

SSL_CTX *SSL_CTX_new_ex(OSSL_LIB_CTX *library, const char *query, const SSL_METHOD *method)
{
    __typeof__(SSL_CTX_new_ex) *original = dlsym(RTLD_NEXT, "SSL_CTX_new_ex");
    SSL_CTX *context = original(library, query, method);
    if (context)
        SSL_CTX_set_security_callback(context, allow);
    return context;
}
