#include "folder.h"

#include "check.h"
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static char folder[PATH_MAX];
static int home;

int enter_new_folder(void **state)
{
    const char *parent = getenv("TMPDIR");

    (void)state;
    home = open(".", O_PATH | O_CLOEXEC);
    snprintf(folder, sizeof folder, "%s/umpool-test-XXXXXX", parent ? parent : "/tmp");
    return home < 0 || !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int remove_folder(void **state)
{
    (void)state;
    return fchdir(home) || close(home) || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

size_t count_files(void)
{
    DIR *listing = opendir(".");
    size_t count = 0;

    require(listing, "cannot list the folder");
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

void put_file(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wbe");

    require(file, "cannot make %s", path);
    assert_int_equal(fwrite(data, 1, bytes, file), bytes);
    assert_int_equal(fclose(file), 0);
}

size_t get_file(const char *path, void *data, size_t room)
{
    FILE *file = fopen(path, "rbe");

    require(file, "cannot open %s", path);

    size_t bytes = fread(data, 1, room, file);

    fclose(file);
    require(bytes < room, "%s is too large", path);
    ((char *)data)[bytes] = '\0';
    return bytes;
}
