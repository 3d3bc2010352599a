/* A PKCS#11 module that is the one at REAL, but for the mishaps that files in the working folder
 * call for. Each login adds a byte to the file `logins`.
 *
 *   lose     The next signature finds all sessions closed.
 *   gone     The token is unplugged.
 *   hang     Signatures wait, and leave the file `hanging`.
 *   changed  Every PIN is wrong. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

typedef unsigned long ulong_t;
enum { DEVICE_REMOVED = 0x32, PIN_INCORRECT = 0xa0, GENERAL_ERROR = 5 };
/* Their places in CK_FUNCTION_LIST. */
enum { OPEN_SESSION = 12, CLOSE_ALL_SESSIONS = 14, LOGIN = 18, SIGN_INIT = 42, COUNT = 68 };

static struct functions {
    unsigned char version[2];
    void *at[COUNT];
} *real, ours;
static ulong_t last_slot;

#define REAL_CALL(place, ours) ((__typeof__(&ours))real->at[place])

static int exists(const char *name) { return access(name, F_OK) == 0; }

static void note(const char *name) {
    FILE *file = fopen(name, "a");
    fputc('x', file);
    fclose(file);
}

static ulong_t open_session(ulong_t slot, ulong_t flags, void *data, void *notify, ulong_t *session) {
    last_slot = slot;
    if (exists("gone")) return DEVICE_REMOVED;
    return REAL_CALL(OPEN_SESSION, open_session)(slot, flags, data, notify, session);
}

static ulong_t log_in(ulong_t session, ulong_t user, const char *pin, ulong_t len) {
    note("logins");
    if (exists("changed")) return PIN_INCORRECT;
    return REAL_CALL(LOGIN, log_in)(session, user, pin, len);
}

static ulong_t sign_init(ulong_t session, void *mechanism, ulong_t key) {
    if (exists("hang")) note("hanging");
    while (exists("hang")) usleep(10000);
    if (unlink("lose") == 0 || exists("gone"))
        ((ulong_t (*)(ulong_t))real->at[CLOSE_ALL_SESSIONS])(last_slot);
    return REAL_CALL(SIGN_INIT, sign_init)(session, mechanism, key);
}

ulong_t C_GetFunctionList(struct functions **list) {
    void *module = dlopen(REAL, RTLD_NOW);
    if (!module) return GENERAL_ERROR;
    ((ulong_t (*)(struct functions **))dlsym(module, "C_GetFunctionList"))(&real);
    ours = *real;
    ours.at[OPEN_SESSION] = open_session;
    ours.at[LOGIN] = log_in;
    ours.at[SIGN_INIT] = sign_init;
    *list = &ours;
    return 0;
}
