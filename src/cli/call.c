#include "cli/call.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct owned {
    struct owned *next;
    max_align_t bytes[];
} owned;

void call_explain(call *this_call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(this_call->context.message, sizeof this_call->context.message, format, arguments);
    va_end(arguments);
}

bool value_is(const call *this_call, option_id id, const char *value) {
    return given(this_call, id) && strcmp(this_call->values[id].at[0], value) == 0;
}

void *call_allocate(call *this_call, size_t size) {
    owned *block = calloc(1, sizeof(owned) + size);
    if (!block) {
        call_explain(this_call, "out of memory");
        return NULL;
    }
    block->next = this_call->memory;
    this_call->memory = block;
    return block->bytes;
}

char *call_copy(call *this_call, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = call_allocate(this_call, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void call_free(call *this_call) {
    thaw_table_free(this_call->result);
    thaw_view_free(this_call->view);
    thaw_model_free(this_call->model);
    thaw_tuning_free(this_call->tuning);
    thaw_evaluation_free(this_call->evaluation);
    thaw_data_free(this_call->test);
    thaw_data_free(this_call->data);
    for (int id = 0; id < OPTION_COUNT; id++) {
        thaw_table_free(this_call->files[id]);
    }
    while (this_call->memory) {
        owned *block = this_call->memory;
        this_call->memory = block->next;
        free(block);
    }
}
