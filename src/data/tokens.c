#include "data/tokens.h"

#include "base/numbers.h"

#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

enum { MOST_GROWTH = 3 /* of UTF-8, in folding and normalising */ };

/* Moves past the characters that are, or are not, parts of words. */
static const char *skip(const char *text, bool in_word) {
    const uint32_t between_words = UC_CATEGORY_MASK_P | UC_CATEGORY_MASK_Sm | UC_CATEGORY_MASK_Sc |
                                   UC_CATEGORY_MASK_Sk | UC_CATEGORY_MASK_Z | UC_CATEGORY_MASK_Cc;
    while (*text) {
        ucs4_t code = (unsigned char)*text;
        int size = code < 128 ? 1 : u8_mbtouc(&code, (const uint8_t *)text, strnlen(text, 4));
        if (uc_is_general_category_withtable(code, between_words) == in_word) {
            break;
        }
        text += size;
    }
    return text;
}

static void fold_unicode(char *text, size_t length) {
    uint8_t room[MOST_GROWTH * LONGEST_TOKEN];
    size_t size = sizeof room;
    if (u8_casefold((const uint8_t *)text, length, NULL, UNINORM_NFC, room, &size) == room) {
        size = MIN(size, LONGEST_TOKEN);
        memcpy(text, room, size);
        text[size] = '\0';
    }
}

/* Most text is ASCII, for which libunistring would take many times as long. */
static void take_token(tokens *cursor, const char *first, const char *end) {
    while (end > first && (end[-1] == ' ' || (end[-1] == '.' && end - first > 1))) {
        end--;
    }
    size_t length = 0;
    bool is_ascii = true;
    for (; first < end && length < LONGEST_TOKEN; first++) {
        is_ascii &= (unsigned char)*first < 128;
        cursor->text[length++] =
            (char)(*first >= 'A' && *first <= 'Z' ? *first + 'a' - 'A' : *first);
    }
    cursor->text[length] = '\0';
    if (!is_ascii) {
        fold_unicode(cursor->text, length);
    }
}

bool next_token(tokens *cursor) {
    const char *first = cursor->rest;
    bool is_whole = !cursor->is_begun && cursor->type != TYPE_LIST;
    cursor->is_begun = true;
    if (is_whole) {
        take_token(cursor, first, first + strlen(first));
        cursor->rest += cursor->type == TYPE_TEXT ? 0 : strlen(first);
        return *first != '\0';
    }
    bool is_list = cursor->type == TYPE_LIST;
    first = is_list ? first + strspn(first, "| ") : skip(first, false);
    cursor->rest = is_list ? first + strcspn(first, "|") : skip(first, true);
    take_token(cursor, first, cursor->rest);
    return cursor->rest > first;
}
