/* The input is an edge list. Its reader ends the program on a bad one, so errx is wrapped. */
#include "tests/support/fuzz/target.h"

#include "examples/edge_list.h"
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__real_reallocarray(void *array, size_t count, size_t size);
void *__wrap_reallocarray(void *array, size_t count, size_t size);
_Noreturn void __wrap_errx(int status, const char *format, ...);
void __wrap_warnx(const char *format, ...);

static jmp_buf refused;

/* The reader's arrays, which a refusal leaves to the end of the program. */
static void *arrays[4];
static size_t array_count;

void *__wrap_reallocarray(void *array, size_t count, size_t size)
{
    size_t i = array ? 0 : array_count++;

    while (array && arrays[i] != array)
        i++;
    insist(i < sizeof arrays / sizeof *arrays);
    return arrays[i] = __real_reallocarray(array, count, size);
}

void __wrap_errx(int status, const char *format, ...)
{
    char message[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    insist(status == EXIT_FAILURE && !strncmp(message, "standard input:", 15));
    insist_on_plain(message);
    while (array_count)
        free(arrays[--array_count]);
    longjmp(refused, 1);
}

void __wrap_warnx(const char *format, ...)
{
    (void)format;
}

static void check(const struct edge_list *list, const uint8_t *data, size_t size)
{
    insist(list->edge_count && list->vertex_count <= 2 * list->edge_count);
    for (size_t i = 0; i < list->vertex_count; i++) {
        char digits[24];
        const int length = snprintf(digits, sizeof digits, "%" PRIu64, list->ids[i]);

        insist(list->ids[i] <= INT64_MAX && (!i || list->ids[i - 1] < list->ids[i]));
        insist(memmem(data, size, digits, (size_t)length));
    }
    for (const struct pair *e = list->edges; e < list->edges + list->edge_count; e++) {
        insist(e->from < list->vertex_count && e->to < list->vertex_count);
        insist(e == list->edges || e[-1].to < e->to || (e[-1].to == e->to && e[-1].from < e->from));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *const before = stdin;

    stdin = fmemopen((void *)data, size, "r");
    insist(stdin);
    array_count = 0;
    if (!setjmp(refused)) {
        struct edge_list list = edge_list_read("-");

        check(&list, data, size);
        edge_list_free(&list);
    }
    fclose(stdin);
    stdin = before;
    return 0;
}
