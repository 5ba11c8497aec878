/* Files that are replaced whole or not at all. */
#include "base/file.h"

#include "tests/support/check.h"
#include "tests/support/disk.h"
#include "tests/support/folder.h"
#include "tests/support/messages.h"
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int set_up(void **state)
{
    disk = (struct disk){ 0 };
    record_messages();
    return enter_new_folder(state);
}

static ump_status replace(const char *path, const char *text)
{
    return ump_replace_file("note", path, text, strlen(text));
}

static void assert_holds(const char *path, const char *text)
{
    char held[64];

    assert_int_equal(get_file(path, held, sizeof held), strlen(text));
    assert_string_equal(held, text);
}

static void assert_refused(ump_status status, const char *cause)
{
    assert_status(status, UMP_ERR_IO);
    require(strstr(ump_last_message(), cause), "the message is: %s", ump_last_message());
}

CASE(the_older_file_stays_until_the_commit)
{
    for (int names_only = 0; names_only < 2; names_only++) {
        struct ump_atomic_file draft;

        put_file("a", "older", 5);
        disk = (struct disk){ .names_only = names_only, .most = 3 };
        assert_ok(ump_atomic_file_open(&draft, "note", "a"));
        assert_ok(ump_atomic_file_append(&draft, "....body", 8));
        assert_ok(ump_atomic_file_write_at(&draft, 0, "head", 4));
        assert_ok(ump_atomic_file_append(&draft, "tail", 4));
        assert_holds("a", "older");
        assert_ok(ump_atomic_file_commit(&draft));
        assert_holds("a", "headbodytail");
        assert_string_equal(disk.calls, "frd");

        assert_ok(ump_atomic_file_open(&draft, "note", "a"));
        assert_ok(ump_atomic_file_append(&draft, "never", 5));
        ump_atomic_file_discard(&draft);
        ump_atomic_file_discard(&draft);
        assert_holds("a", "headbodytail");
        assert_int_equal(count_files(), 1);
    }
}

CASE(a_failure_leaves_the_older_file_and_nothing_else)
{
    static const struct {
        struct disk disk;
        const char *message;
    } rows[] = {
        { { .fills = true }, "cannot write the note 'a': the disk is full" },
        { { .fills = true, .room = 3 }, "the disk is full" },
        { { .sync_error = EDQUOT }, "the disk quota is used up" },
        { { .rename_error = ENOSPC }, "the disk is full" },
    };

    put_file("a", "older", 5);
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        disk = rows[i / 2].disk;
        disk.names_only = i % 2;
        assert_refused(replace("a", "newer"), rows[i / 2].message);
        assert_holds("a", "older");
        assert_int_equal(count_files(), 1);
    }
}

CASE(the_limit_on_file_size_is_an_error_and_no_signal)
{
    struct rlimit before;

    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, before.rlim_max }), 0);

    ump_status fits = replace("a", "four"), too_long = replace("a", "seven");

    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_ok(fits);
    assert_refused(too_long, "limit on file size");
    assert_holds("a", "four");
}

CASE(bad_paths_are_refused)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_refused(replace("none/a", ""), "its folder does not exist");
    assert_refused(replace("none/", ""), "its folder does not exist");
    assert_refused(replace(".", ""), "not a regular file");
    assert_refused(replace("pipe", ""), "not a regular file");
    assert_refused(replace("pipe/a", ""), strerror(ENOTDIR));
    assert_refused(replace("loop", ""), strerror(ELOOP));
    assert_status(replace("", ""), UMP_ERR_INVALID);
    assert_int_equal(count_files(), 2);
}

CASE(read_only_files_and_folders_are_refused)
{
    const uid_t user = geteuid(), nobody = 65534;

    put_file("a", "older", 5);
    assert_int_equal(chmod("a", 0444) || chmod(".", 0777) || mkdir("shut", 0555), 0);
    /* Root may write anything. */
    if (!user && seteuid(nobody))
        skip();

    ump_status file = replace("a", "newer"), folder = replace("shut/a", ""),
               other = replace("b", "");

    assert_int_equal(seteuid(user), 0);
    assert_ok(other);
    assert_refused(file, strerror(EACCES));
    assert_refused(folder, strerror(EACCES));
    assert_holds("a", "older");
}

CASE(links_and_permissions_are_kept)
{
    struct stat about;

    assert_int_equal(mkdir("far", 0700), 0);
    assert_int_equal(symlink("far/step", "link"), 0);
    assert_int_equal(symlink("file", "far/step"), 0);
    assert_ok(replace("link", "first"));
    assert_int_equal(chmod("far/file", 0640), 0);
    assert_ok(replace("link", "second"));
    assert_holds("far/file", "second");
    assert_int_equal(stat("far/file", &about), 0);
    assert_int_equal(about.st_mode & ACCESSPERMS, 0640);
}

CASE(long_names_and_offsets_past_4_gib)
{
    const uint64_t far = (uint64_t)5 << 30;
    char name[NAME_MAX + 1] = "";
    struct ump_atomic_file draft;
    struct stat about;

    memset(name, 'n', NAME_MAX);
    assert_ok(ump_atomic_file_open(&draft, "note", name));
    assert_ok(ump_atomic_file_write_at(&draft, far, "a", 1));
    assert_ok(ump_atomic_file_append(&draft, "b", 1));
    assert_ok(ump_atomic_file_commit(&draft));
    assert_int_equal(stat(name, &about), 0);
    assert_int_equal(about.st_size, far + 2);
}

CASE_FILE("draft", ALWAYS(the_older_file_stays_until_the_commit),
          ALWAYS(a_failure_leaves_the_older_file_and_nothing_else),
          ALWAYS(the_limit_on_file_size_is_an_error_and_no_signal), ALWAYS(bad_paths_are_refused),
          ALWAYS(read_only_files_and_folders_are_refused), ALWAYS(links_and_permissions_are_kept),
          ALWAYS(long_names_and_offsets_past_4_gib))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = set_up, .tear_down = remove_folder };

    return run_suite(&suite, argc, argv);
}
