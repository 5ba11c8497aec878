/* Saving and loading a pool, against a plain write and read of as many bytes. */
#include "bench/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct record {
    uint64_t words[3];
    ump_ref self, next;
};

struct scene {
    struct ump_pool *pool;
    uint64_t live;
    char *plain; /* as many bytes as the pool's file has */
    size_t bytes;
    bool cold;
};

static char folder[PATH_MAX - 8], saved_path[PATH_MAX], plain_path[PATH_MAX];

static void remove_files(void)
{
    unlink(saved_path);
    unlink(plain_path);
    rmdir(folder);
}

static void check(bool succeeded)
{
    if (!succeeded)
        fail("cannot use a file in %s: %s", folder, strerror(errno));
}

static struct ump_pool *new_pool(void)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct record, next);
    struct ump_pool *pool;

    config.backend = "host";
    config.max_nodes = settings.nodes;
    must(ump_pool_create(&config, &pool));
    return pool;
}

/* Fresh, and in huge pages, as a pool's is. */
static char *new_memory(size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        fail("out of memory");
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static double time_save(void *state)
{
    const struct scene *scene = state;

    unlink(saved_path);

    const double start = now();

    must(ump_save(saved_path, &(struct ump_item)UMP_ITEM_POOL("records", scene->pool), 1));
    return now() - start;
}

static double time_write(void *state)
{
    const struct scene *scene = state;

    unlink(plain_path);

    const double start = now();
    FILE *file = fopen(plain_path, "wbe");

    check(file && fwrite(scene->plain, 1, scene->bytes, file) == scene->bytes && !fflush(file) &&
          !fsync(fileno(file)) && !fclose(file));
    return now() - start;
}

static void drop_from_cache(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);

    check(file >= 0 && !(errno = posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED)) && !close(file));
}

static double time_load(void *state)
{
    const struct scene *scene = state;
    struct ump_pool *pool = new_pool();
    uint64_t right = 0;

    if (scene->cold)
        drop_from_cache(saved_path);

    const double start = now();

    must(ump_load(saved_path, &(struct ump_item)UMP_ITEM_POOL("records", pool), 1));

    const double seconds = now() - start;

    for (ump_ref ref = 1; ref <= settings.nodes; ref++)
        right += ump_is_live(pool, ref) && UMP_AT(const struct record, pool, ref)->self == ref;
    if (right != scene->live)
        fail("wrong result: the loaded pool differs from the saved one");
    must(ump_pool_destroy(pool));
    return seconds;
}

static double time_read(void *state)
{
    const struct scene *scene = state;
    char *memory = new_memory(scene->bytes);

    if (scene->cold)
        drop_from_cache(plain_path);

    const double start = now();
    FILE *file = fopen(plain_path, "rbe");

    check(file && fread(memory, 1, scene->bytes, file) == scene->bytes && !fclose(file));

    const double seconds = now() - start;

    munmap(memory, scene->bytes);
    return seconds;
}

static void compare(struct scene *scene, const char *label, const char *action,
                    double (*ours)(void *), const char *baseline, double (*plain)(void *))
{
    struct contestant field[] = { { .run = ours, .state = scene },
                                  { .name = baseline, .run = plain, .state = scene } };
    char name[96];

    race(field, COUNT_OF(field), 1, (settings.repeats + 1) / 2);
    snprintf(name, sizeof name, "%s, %zu MiB, %s", action, scene->bytes >> 20, label);
    report_times(name, "host", &field[0], &field[1], NO_BAR);
}

static void run_scene(struct scene *scene, const char *label)
{
    struct stat about;

    must(ump_pool_count(scene->pool, &scene->live));
    time_save(scene);
    check(!stat(saved_path, &about));
    scene->bytes = (size_t)about.st_size;
    scene->plain = new_memory(scene->bytes);

    FILE *file = fopen(saved_path, "rbe");

    check(file && fread(scene->plain, 1, scene->bytes, file) == scene->bytes && !fclose(file));
    compare(scene, label, "save", time_save, "write and fsync", time_write);
    scene->cold = false;
    compare(scene, label, "load from the cache", time_load, "read", time_read);
    scene->cold = true;
    compare(scene, label, "load from the disk", time_load, "read", time_read);
    munmap(scene->plain, scene->bytes);
}

void group_files(void)
{
    const char *parent = getenv("TMPDIR");
    struct scene scene = { .pool = new_pool() };
    unsigned short seed[3] = { 1 };

    snprintf(folder, sizeof folder, "%s/umpool-bench-XXXXXX", parent && *parent ? parent : "/tmp");
    check(mkdtemp(folder));
    snprintf(saved_path, sizeof saved_path, "%s/saved", folder);
    snprintf(plain_path, sizeof plain_path, "%s/plain", folder);
    atexit(remove_files);
    for (size_t i = 0; i < settings.nodes; i++) {
        const ump_ref ref = ump_alloc(scene.pool);

        must(ref ? UMP_OK : ump_last_error());
        *UMP_AT(struct record, scene.pool, ref) = (struct record){ { i, ~i, i * i }, ref, ref - 1 };
    }
    run_scene(&scene, "all live");
    for (ump_ref ref = 1; ref <= settings.nodes; ref++)
        if (jrand48(seed) < 0)
            must(ump_free(scene.pool, ref));
    run_scene(&scene, "half live at random");
    must(ump_pool_destroy(scene.pool));
    remove_files();
}
