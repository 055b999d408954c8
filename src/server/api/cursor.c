#include "server/api/cursor.h"

#include <nettle/base16.h>
#include <string.h>

json_t *read_cursor(request *asked) {
    const char *cursor = value_of(asked, QUERY_CURSOR);
    size_t length = cursor ? strlen(cursor) : 0;
    size_t size = BASE16_DECODE_LENGTH(length);
    OWNED(char) text = allocate(&asked->work, size + 1);
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    json_t *key = cursor ? NULL : json_array();
    if (cursor && text && base16_decode_update(&decoder, &size, (uint8_t *)text, length, cursor)) {
        key = json_loadb(text, size, 0, NULL);
    }
    if (!key) {
        note_failure(&asked->work, BAD_REQUEST, "the cursor is not one that this server gave");
    }
    return key;
}

const char *key_part(const json_t *key, size_t at) {
    const char *text = json_string_value(json_array_get(key, at));
    return text ? text : "";
}

bool answer_page(request *asked, const char *name, json_t *entries, const json_t *next) {
    if (!next) {
        return answer(asked, json_pack("{ss sO}", "Cursor", "", name, entries));
    }
    OWNED(char) text = json_dumps(next, JSON_COMPACT);
    NEED(allocated(&asked->work, text));
    OWNED(char) cursor = allocate(&asked->work, BASE16_ENCODE_LENGTH(strlen(text)) + 1);
    NEED(cursor);
    base16_encode_update(cursor, strlen(text), (const uint8_t *)text);
    return answer(asked, json_pack("{ss sO}", "Cursor", cursor, name, entries));
}
