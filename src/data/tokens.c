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

static bool is_ascii(char byte) {
    return (unsigned char)byte < 128;
}

static char fold_ascii(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte + 'a' - 'A' : byte);
}

/* Folding may also shrink a text, so more is read than a token holds. */
static void fold_unicode(tokens *cursor) {
    enum { MOST_READ = MOST_GROWTH * LONGEST_TOKEN };
    uint8_t room[MOST_GROWTH * MOST_READ];
    size_t size = sizeof room;
    if (u8_casefold((const uint8_t *)cursor->written, MIN(cursor->written_size, MOST_READ), NULL,
                    UNINORM_NFC, room, &size) == room) {
        size = MIN(size, LONGEST_TOKEN);
        memcpy(cursor->text, room, size);
        cursor->text[size] = '\0';
    }
}

/* Most text is ASCII, for which libunistring would take many times as long. */
static void take_token(tokens *cursor, const char *first, const char *end) {
    while (end > first && (end[-1] == ' ' || (end[-1] == '.' && end - first > 1))) {
        end--;
    }
    cursor->written = first;
    cursor->written_size = (size_t)(end - first);
    size_t length = 0;
    bool is_plain = true;
    for (; first < end && length < LONGEST_TOKEN; first++) {
        is_plain &= is_ascii(*first);
        cursor->text[length++] = fold_ascii(*first);
    }
    cursor->text[length] = '\0';
    if (!is_plain || (first < end && !is_ascii(*first))) {
        fold_unicode(cursor);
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

bool is_same_text(const char *one, size_t one_size, const char *other, size_t other_size) {
    for (size_t at = 0; at < MIN(one_size, other_size) && is_ascii(one[at]) && is_ascii(other[at]);
         at++) {
        if (fold_ascii(one[at]) != fold_ascii(other[at])) {
            return false;
        }
    }
    int order = 0;
    return u8_casecmp((const uint8_t *)one, one_size, (const uint8_t *)other, other_size, NULL,
                      UNINORM_NFC, &order) == 0 &&
           order == 0;
}

bool is_same_token(const tokens *one, const tokens *other) {
    return strcmp(one->text, other->text) == 0 &&
           (strlen(one->text) < LONGEST_TOKEN ||
            is_same_text(one->written, one->written_size, other->written, other->written_size));
}
