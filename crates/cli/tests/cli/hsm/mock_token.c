/* A PKCS#11 3.2 module with one token, no keys, and three tries at the PIN "right PIN".
 * The length of the file `failures` counts the wrong ones. If the file `silent` exists, the token's
 * flags do not tell of them. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef unsigned long ulong_t;
enum { TRIES = 3, PIN_INCORRECT = 0xa0, PIN_LOCKED = 0xa4 };
enum { INITIALISED = 0x400, COUNT_LOW = 0x10000, FINAL_TRY = 0x20000, LOCKED = 0x40000 };

struct token_info {
    char names[96];
    ulong_t flags, counts[10];
    char versions[4], time[16];
};

static long length(const char *path) {
    struct stat file;
    return stat(path, &file) ? -1 : file.st_size;
}

static ulong_t done(void) { return 0; }

static ulong_t slots(unsigned char present, ulong_t *list, ulong_t *count) {
    if (list) *list = 1;
    *count = 1;
    return 0;
}

static ulong_t token(ulong_t slot, struct token_info *info) {
    long failures = length("silent") < 0 ? length("failures") : 0;
    memset(info, 0, sizeof *info);
    memset(info->names, ' ', sizeof info->names);
    info->flags = INITIALISED | (failures > 0 ? COUNT_LOW : 0) |
                  (failures == TRIES - 1 ? FINAL_TRY : 0) | (failures >= TRIES ? LOCKED : 0);
    return 0;
}

static ulong_t open_session(ulong_t slot, ulong_t flags, void *data, void *notify, ulong_t *session) {
    *session = 1;
    return 0;
}

static ulong_t session_info(ulong_t session, ulong_t info[4]) {
    memset(info, 0, 4 * sizeof *info);
    return 0;
}

static ulong_t log_in(ulong_t session, ulong_t user, const char *pin, ulong_t len) {
    usleep(200000);
    if (length("failures") >= TRIES) return PIN_LOCKED;
    int is_right = len == 9 && !memcmp(pin, "right PIN", 9);
    FILE *failures = fopen("failures", is_right ? "w" : "a");
    if (!is_right) fputc('x', failures);
    fclose(failures);
    return is_right ? 0 : PIN_INCORRECT;
}

static ulong_t find(ulong_t session, ulong_t *objects, ulong_t room, ulong_t *count) {
    *count = 0;
    return 0;
}

/* By their places in CK_FUNCTION_LIST_3_2. Those that only succeed are C_Initialize, C_Finalize,
 * C_CloseSession, C_FindObjectsInit, C_FindObjectsFinal and C_DecapsulateKey. */
static struct {
    unsigned char version[2];
    void *at[104];
} functions = {{3, 2}, {[0] = done, [1] = done, [4] = slots, [6] = token, [12] = open_session,
                        [13] = done, [15] = session_info, [18] = log_in, [26] = done, [27] = find,
                        [28] = done, [93] = done}};

static void *interface[3] = {"PKCS 11", &functions, 0};

ulong_t C_GetInterface(void *name, void *version, void **found, ulong_t flags) {
    *found = interface;
    return 0;
}
