/* An HTML page that opens offline. It is fixed text: all that comes from the data is one block of
 * JSON, which the page's script shows as text. */
#pragma once

#include "base/arena.h"

enum { MOST_PAGE_TABLES = 16 };

typedef struct page {
    const char *body;   /* the header and the main part, which page.html frames */
    const char *script; /* defines showReport(data) */
    struct page_table {
        const char *name; /* NULL ends the list */
        thaw_table *table;
    } tables[MOST_PAGE_TABLES];
} page;

/* Starts a table `role,text` with the title, which may be NULL, the version and the licence. */
THAW_CHECKED thaw_status page_words(thaw_context *context, arena *memory, const char *title,
                                    thaw_table **words);

/* A failure leaves any earlier file of that name whole. */
THAW_CHECKED thaw_status page_save(thaw_context *context, const page *shown, const char *path);

/* The page as the one cell of a new table. */
THAW_CHECKED thaw_status page_text(thaw_context *context, const page *shown, thaw_table **text);
