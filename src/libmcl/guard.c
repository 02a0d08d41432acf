#include "guard.h"

#include <locale.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/utf8.h"

static _Thread_local jmp_buf way_back;

void memory_exhausted(void) {
    longjmp(way_back, 1);
}

static enum outcome attempt(bool (*work)(void *, struct error *), void *context,
                            struct error *error) {
    if (setjmp(way_back))
        return ABANDONED;
    return work(context, error) ? SUCCEEDED : FAILED;
}

enum outcome guard(bool (*work)(void *, struct error *), void *context, struct mcl_error *told) {
    struct error error;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), callers = uselocale(plain);
    enum outcome outcome = attempt(work, context, &error);
    uselocale(callers);
    if (plain)
        freelocale(plain);
    if (outcome == SUCCEEDED || !told)
        return outcome;
    const char *message = outcome == ABANDONED ? "out of memory" : error.message;
    size_t size = strlen(message), room = sizeof told->message - 1;
    snprintf(told->message, sizeof told->message, "%.*s",
             (int)(size > room ? text_cut(message, size, room) : size), message);
    return outcome;
}
