/* Which column of an attribute file or an id list holds the ids. */
#pragma once

#include "io/read/choices.h"

/* `side` is ROLE_USER, ROLE_ITEM, or ROLE_ID where it may be either. `known` is optional. */
THAW_CHECKED thaw_status find_id_column(input *file, const table_top *top, role side,
                                        const names *known, int *column);
