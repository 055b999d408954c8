#include "base/status.h"

#include <stdarg.h>
#include <string.h>

const char *thaw_version(void) {
    return THAW_VERSION;
}

void set_message(thaw_context *context, const char *format, ...) {
    char text[sizeof context->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(context->message, text, strlen(text) + 1);
}

void notify(thaw_context *context, const char *format, ...) {
    if (!context->notice) {
        return;
    }
    char text[sizeof context->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    context->notice(context->host, text);
}

thaw_status report_progress(thaw_context *context, const char *stage, int64_t done, int64_t total) {
    if (context->progress && !context->progress(context->host, stage, done, total)) {
        return FAIL(context, THAW_CANCELLED, "cancelled");
    }
    return THAW_OK;
}
