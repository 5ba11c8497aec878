/*
 * A file is rewound, and a terminal is replaced by /dev/null. A pipe is read only as fast as a run
 * takes it, since it may never end, and what was read is kept for later runs.
 */
#include "tools/replay.h"

#include "base/util.h"
#include "tools/output.h"
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE (64 * UMP_KIB)

static char *kept;
static size_t capacity, length, sent;
static bool ended;
static int reader = -1, writer = -1;

/* The read end stays open here too, so a program that stops reading raises no SIGPIPE. */
static int open_relay(void)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) || fcntl(ends[1], F_SETFL, O_NONBLOCK))
        return -1;
    writer = ends[1];
    sent = 0;
    return ends[0];
}

int replay_begin(void)
{
    static off_t start = -1;
    struct stat status;

    if (start < 0)
        start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (fstat(STDIN_FILENO, &status) || isatty(STDIN_FILENO))
        reader = open("/dev/null", O_RDONLY | O_CLOEXEC);
    else if (S_ISREG(status.st_mode) && lseek(STDIN_FILENO, start, SEEK_SET) >= 0)
        reader = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    else
        reader = open_relay();
    if (reader < 0)
        die("cannot prepare the command's input");
    return reader;
}

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

struct pollfd replay_wants(void)
{
    if (sent == length && ended)
        close_if_open(&writer);
    if (writer < 0 || sent < length)
        return (struct pollfd){ .fd = writer, .events = POLLOUT };
    return (struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN };
}

void replay_step(void)
{
    if (sent < length) {
        ssize_t written = write(writer, kept + sent, ump_min(length - sent, PIECE));

        sent += written > 0 ? (size_t)written : 0;
        return;
    }
    if (capacity - length < PIECE) {
        capacity = 2 * capacity + PIECE;
        kept = needed(realloc(kept, capacity));
    }

    ssize_t got = read(STDIN_FILENO, kept + length, PIECE);

    if (got > 0)
        length += (size_t)got;
    else
        ended = !got || (errno != EINTR && errno != EAGAIN);
}

void replay_end(void)
{
    close_if_open(&reader);
    close_if_open(&writer);
}
