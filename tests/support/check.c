#include "support/check.h"

#include <math.h>
#include <string.h>

thaw_context *const test_context = &(thaw_context){0};

void check_status(thaw_status actual, thaw_status expected, const char *words, const char *file,
                  int line) {
    if (actual != expected || !strstr(test_context->message, words)) {
        print_error("status %d, \"%s\"; expected %d, \"%s\"\n", actual, test_context->message,
                    expected, words);
        _fail(file, line);
    }
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(actual - expected) <= tolerance)) {
        print_error("%.10g is not within %g of %.10g\n", actual, tolerance, expected);
        _fail(file, line);
    }
}
