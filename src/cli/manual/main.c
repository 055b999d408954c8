#include "cli/manual/manual.h"

#include <stdlib.h>
#include <string.h>

void print_escaped(const char *text, const char *special) {
    for (; *text; text++) {
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

/* Writes every file into the working folder. */
int main(void) {
    static const struct {
        const char *path;
        void (*print)(void);
    } files[] = {{"thaw.1", print_man_page},
                 {"thaw.bash", print_bash_completion},
                 {"_thaw", print_zsh_completion},
                 {"thaw.fish", print_fish_completion}};
    for (size_t at = 0; at < sizeof files / sizeof *files; at++) {
        bool opened = freopen(files[at].path, "w", stdout) != NULL;
        if (opened) {
            files[at].print();
        }
        if (!opened || fflush(stdout) != 0 || ferror(stdout)) {
            perror(files[at].path);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
