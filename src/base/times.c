#include "base/times.h"

#include "base/numbers.h"

#include <string.h>
#include <time.h>

bool parse_date(const char *text, double *unix_seconds) {
    static const char *const clocks[] = {"T%H:%M:%S", " %H:%M:%S", "T%H:%M", " %H:%M"};
    struct tm fields = {0};
    const char *rest = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &fields) : NULL;
    if (!rest) {
        return false;
    }
    const char *after = NULL;
    for (int form = 0; *rest && !after && form < COUNT_OF(clocks); form++) {
        after = strptime(rest, clocks[form], &fields);
    }
    rest = after ? after : rest;
    double fraction = 0;
    if (after && *rest == '.') {
        double place = 0.1;
        for (rest++; *rest >= '0' && *rest <= '9'; rest++) {
            fraction += place * (*rest - '0');
            place /= 10;
        }
    }
    rest = after && *rest ? strptime(rest, " %z", &fields) : rest;
    long zone = fields.tm_gmtoff;
    *unix_seconds = (double)(timegm(&fields) - zone) + fraction;
    return rest && !*rest;
}
