#include "tools/timed_run.h"

#include "base/util.h"
#include "tools/isolate.h"
#include "tools/replay.h"
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAIL_LINES 10
#define GRACE_SECONDS 2.0  /* to tidy up before SIGKILL */
#define PIPE_BYTES UMP_MIB /* the most that a pipe holds */

static volatile sig_atomic_t interruption;
static sigset_t original_mask, waiting_mask;

struct child {
    pid_t pid;  /* also its process group */
    int output; /* -1 after its end */
    char *tail;
};

static void note_signal(int number)
{
    if (number != SIGCHLD)
        interruption = number;
}

/* The signals are let in only during ppoll, so none can come between a check and the wait. */
void timed_run_prepare(void)
{
    static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
    const struct sigaction action = { .sa_handler = note_signal };
    struct sigaction old;
    sigset_t caught;

    sigemptyset(&caught);
    for (size_t i = 0; i < UMP_COUNT(numbers); i++) {
        if (sigaction(numbers[i], NULL, &old) || old.sa_handler == SIG_IGN) /* as under nohup */
            continue;
        sigaddset(&caught, numbers[i]);
        sigaction(numbers[i], &action, NULL);
    }
    sigprocmask(SIG_BLOCK, &caught, &original_mask);
    waiting_mask = original_mask;
    sigdelset(&waiting_mask, SIGCHLD);
}

int timed_run_interrupted(void)
{
    sigset_t blocked;

    /* A ppoll that finds a descriptor ready lets no signal in. */
    sigprocmask(SIG_SETMASK, &waiting_mask, &blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    return interruption;
}

void timed_run_finish(void)
{
    if (!timed_run_interrupted())
        return;
    fflush(NULL);
    signal(interruption, SIG_DFL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    raise(interruption);
}

/* In a session of its own it cannot wait for the terminal, and can be ended with its children. */
static int spawn(char *const *words, int input, int output, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) ||
        posix_spawnattr_setsigmask(&attributes, &original_mask) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK))
        die("cannot prepare a process");

    int error = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Returns the number of bytes read. */
static size_t read_output(struct child *child)
{
    char piece[64 * UMP_KIB];
    ssize_t got = child->output < 0 ? -1 : read(child->output, piece, sizeof piece);

    if (!got)
        child->output = -1;
    if (got <= 0)
        return 0;

    size_t fresh = ump_min((size_t)got, TAIL_SIZE - 1), length = strlen(child->tail);
    size_t old = ump_min(length, TAIL_SIZE - 1 - fresh);

    memmove(child->tail, child->tail + length - old, old);
    memcpy(child->tail + old, piece + got - fresh, fresh);
    for (size_t i = old; i < old + fresh; i++)
        if (!child->tail[i])
            child->tail[i] = '?';
    child->tail[old + fresh] = '\0';
    return (size_t)got;
}

static void keep_last_lines(char *tail)
{
    size_t start = strlen(tail);

    for (int lines = 0; start && lines < TAIL_LINES; lines++)
        for (start--; start && tail[start - 1] != '\n';)
            start--;
    memmove(tail, tail + start, strlen(tail + start) + 1);
}

/* It is left unreaped, so that its number cannot go to another process group. */
static bool has_ended(const struct child *child)
{
    siginfo_t info = { 0 };

    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Serves its input and output. Returns false if the deadline, or a wanted signal, comes first. */
static bool attend(struct child *child, double deadline, bool interruptible)
{
    while (!has_ended(child)) {
        double left = deadline - ump_seconds();

        if (left <= 0 || (interruptible && timed_run_interrupted()))
            return false;
        /* That check may have taken the child's signal. */
        if (has_ended(child))
            break;

        struct pollfd events[] = { { .fd = child->output, .events = POLLIN }, replay_wants() };
        const struct timespec wait = { .tv_sec = left >= 1,
                                       .tv_nsec = left >= 1 ? 0 : (long)(left * 1e9) };

        ppoll(events, UMP_COUNT(events), &wait, &waiting_mask);
        if (events[0].revents)
            read_output(child);
        if (events[1].revents)
            replay_step();
    }
    return true;
}

static void see_through(struct child *child, double start, double timeout, struct outcome *outcome)
{
    bool ended = attend(child, timeout > 0 ? start + timeout : INFINITY, true);
    int status = 0;

    outcome->seconds = ump_seconds() - start;
    if (!ended) {
        kill(-child->pid, interruption ? interruption : SIGTERM);
        attend(child, ump_seconds() + GRACE_SECONDS, false);
    }
    kill(-child->pid, SIGKILL); /* what it left running would slow the next run */
    if (waitpid(child->pid, &status, 0) < 0)
        die("cannot wait for the command");
    for (size_t total = 0, got = 1; got && total < PIPE_BYTES; total += got)
        got = read_output(child);
    keep_last_lines(child->tail);
    if (!ended && interruption)
        COPY_TEXT(outcome->failure, "was interrupted");
    else if (!ended)
        snprintf(outcome->failure, MESSAGE_SIZE, "timed out after %g s", timeout);
    else if (status)
        describe_end(status, outcome->failure);
}

int timed_run(char *const *words, double timeout, struct outcome *outcome)
{
    int ends[2], input = replay_begin();

    if (pipe2(ends, O_CLOEXEC) || fcntl(ends[0], F_SETFL, O_NONBLOCK))
        die("cannot make a pipe");
    *outcome = (struct outcome){ 0 };

    struct child child = { .output = ends[0], .tail = outcome->tail };
    double start = ump_seconds();
    int error = spawn(words, input, ends[1], &child.pid);

    close(ends[1]);
    if (!error)
        see_through(&child, start, timeout, outcome);
    close(ends[0]);
    replay_end();
    return error;
}
