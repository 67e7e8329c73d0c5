#include <quadlink/internal/error.h>
#include <quadlink/internal/files.h>
#include <quadlink/internal/net.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

enum { KEY_LETTERS = 40, LARGEST_KEY_FILE = 4096 };

ql_status ql_key_generate(ql_key *key) {
    if (zmq_curve_keypair(key->public_key, key->secret_key) != 0)
        return ql_fail(QL_SYSTEM,
                       "cannot make a key: this libzmq lacks CURVE; install one built with libsodium");
    return QL_OK;
}

ql_status ql_key_write(const ql_key *key, const char *path) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 && errno == EEXIST)
        return ql_fail(QL_INVALID, "%s: the file exists, and a key never overwrites one; choose another name",
                       path);
    if (descriptor < 0)
        return ql_fail(QL_SYSTEM, "%s: cannot write the key: %m", path);
    bool written =
        dprintf(descriptor, "quadlink-key\npublic %s\nsecret %s\n", key->public_key, key->secret_key) > 0 &&
        fsync(descriptor) == 0;
    if (close(descriptor) == 0 && written)
        return QL_OK;
    ql_status status = ql_fail(QL_SYSTEM, "%s: cannot write the key: %m", path);
    unlink(path);
    return status;
}

/* The public half must follow from the secret one, which finds any damage to either. */
static bool parse(const char *text, ql_key *key) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    char derived[KEY_LETTERS + 1], extra;
    return sscanf(text, " quadlink-key public %40s secret %40s %c", key->public_key, key->secret_key,
                  &extra) == 2 &&
           strlen(key->secret_key) == KEY_LETTERS &&
           strspn(key->secret_key, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   ".-:+=^!/*?&<>()[]{}@%$#") == KEY_LETTERS &&
           zmq_curve_public(derived, key->secret_key) == 0 && strcmp(derived, key->public_key) == 0;
}

ql_status ql_key_read(const char *path, ql_key *key) {
    ql_writer text = {0};
    struct stat facts;
    ql_status status = ql_file_read(path, LARGEST_KEY_FILE, &text);
    if (status == QL_OK && !parse(ql_writer_text(&text), key))
        status = ql_fail(
            QL_INVALID,
            "%s: the file is not a whole Quadlink key; copy it again, or make one with quadlink keygen",
            path);
    if (status == QL_OK && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_mode & 077)
        status =
            ql_fail(QL_INVALID, "%s: other users can read or change this key; run chmod 600 %s", path, path);
    if (text.data)
        explicit_bzero(text.data, text.size);
    ql_writer_free(&text);
    return status;
}
