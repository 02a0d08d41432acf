#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *text) {
    size_t used = strlen(error->message);
    size_t size = strnlen(text, sizeof error->message - 1 - used);
    memcpy(error->message + used, text, size);
    error->message[used + size] = '\0';
}

void error_set(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->is_usage = false;
    error->code = 0;
}

void error_set_usage(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->is_usage = true;
    error->code = 0;
}

void error_set_errno(struct error *error, const char *format, ...) {
    error->code = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->is_usage = false;
    append(error, ": ");
    append(error, strerror(error->code));
}

void error_prefix(struct error *error, const char *format, ...) {
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append(error, cause.message);
}
