/* The manual page and shell completion, printed from the definitions of the commands and options
 * by a program that runs during the build. */
#pragma once

#include "cli/command.h"

void print_man_page(void);
void print_bash_completion(void);
void print_zsh_completion(void);
void print_fish_completion(void);

/* Prints text with a backslash before each character that is in `special`. */
void print_escaped(const char *text, const char *special);
