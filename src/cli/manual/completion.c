#include "cli/manual/manual.h"

static bool is_file(const option_spec *spec) {
    return spec->kind == VALUE_INPUT || spec->kind == VALUE_OUTPUT;
}

static phrase command_names(void) {
    phrase names = {""};
    for (const command *const *at = commands; *at; at++) {
        phrase_add(&names, "%s ", (*at)->name);
    }
    return names;
}

/* ---- bash ---- */

/* An arm of `case COMMAND:PREVIOUS:CURRENT`. Where nothing is offered, bash offers files. */
static void print_bash_arm(const char *pattern, option_id id) {
    const option_spec *spec = &option_specs[id];
    printf("    %s) ", pattern);
    if (is_file(spec)) {
        printf("return ;;\n");
    } else {
        printf("words='%s' ;;\n", spec->kind == VALUE_CHOICE ? option_choices(id, " ").text : "");
    }
}

static void print_bash_command(const command *chosen) {
    for (const option_id *id = chosen->options; *id; id++) {
        const option_spec *spec = &option_specs[*id];
        phrase pattern = {""};
        if (spec->name && spec->kind != VALUE_NONE) {
            phrase_add(&pattern, "%s:--%s:*", chosen->name, spec->name);
            if (spec->letter) {
                phrase_add(&pattern, " | %s:-%c:*", chosen->name, spec->letter);
            }
            print_bash_arm(pattern.text, *id);
        }
    }
    printf("    %s:*:-*) words='", chosen->name);
    for (const option_id *id = chosen->options; *id; id++) {
        if (option_specs[*id].name) {
            printf(" --%s", option_specs[*id].name);
        }
    }
    printf("' ;;\n");
    phrase operand = {""};
    phrase_add(&operand, "%s:*", chosen->name);
    print_bash_arm(operand.text, chosen->options[0]);
}

void print_bash_completion(void) {
    printf("_thaw() {\n"
           "    local current=$2 previous=$3 command=${COMP_WORDS[1]} words\n"
           "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    ((COMP_CWORD == 1)) && command=help\n"
           "    case $command:$previous:$current in\n"
           "    help:*) words='%shelp --version' ;;\n",
           command_names().text);
    for (const command *const *at = commands; *at; at++) {
        print_bash_command(*at);
    }
    printf("    esac\n"
           "    compopt +o default 2>/dev/null\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
           "}\n"
           "complete -o default -F _thaw thaw\n");
}

/* ---- zsh ---- */

/* One word for _arguments. `spelling` is empty for an operand. */
static void print_zsh_argument(option_id id, const char *spelling) {
    const option_spec *spec = &option_specs[id];
    printf(" \\\n        \"%s%s", spec->repeats ? "*" : "", spelling);
    if (spec->name) {
        putchar('[');
        print_escaped(spec->help, "\"$`[]:");
        putchar(']');
    }
    if (spec->kind == VALUE_CHOICE) {
        printf(":%s:(%s)", spec->value, option_choices(id, " ").text);
    } else if (spec->kind != VALUE_NONE) {
        printf(":%s:%s", spec->value, is_file(spec) ? "_files" : " ");
    }
    putchar('"');
}

static void print_zsh_command(const command *chosen) {
    printf("%s)\n    _arguments", chosen->name);
    for (const option_id *id = chosen->options; *id; id++) {
        const option_spec *spec = &option_specs[*id];
        phrase spelling = {""};
        if (spec->name) {
            phrase_add(&spelling, "--%s%s", spec->name, spec->value ? "=" : "");
        }
        print_zsh_argument(*id, spelling.text);
        if (spec->letter) {
            print_zsh_argument(*id, (char[]){'-', spec->letter, spec->value ? '+' : '\0', '\0'});
        }
    }
    printf(" ;;\n");
}

void print_zsh_completion(void) {
    printf("#compdef thaw\n\n"
           "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
           "    local -a names=(\"help:describe a command\"");
    for (const command *const *at = commands; *at; at++) {
        printf("\n        \"%s:%s\"", (*at)->name, (*at)->summary);
    }
    printf(")\n    _describe command names\n    return\nfi\n"
           "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const command *const *at = commands; *at; at++) {
        print_zsh_command(*at);
    }
    printf("esac\n");
}

/* ---- fish ---- */

static void print_fish_description(const char *text) {
    printf(" -d '");
    print_escaped(text, "'\\");
    printf("'\n");
}

static void print_fish_option(const command *chosen, option_id id) {
    const option_spec *spec = &option_specs[id];
    printf("complete -c thaw -n '__thaw_running %s'", chosen->name);
    if (spec->name) {
        printf(" -l %s%s", spec->name, spec->value ? " -r" : "");
    }
    if (spec->letter) {
        printf(" -s %c", spec->letter);
    }
    printf(" %s", is_file(spec) ? "-F" : "-f");
    if (spec->kind == VALUE_CHOICE) {
        printf(" -a '%s'", option_choices(id, " ").text);
    }
    print_fish_description(spec->help);
}

void print_fish_completion(void) {
    printf("function __thaw_running\n"
           "    set -l words (commandline -opc)\n"
           "    test \"$words[2]\" = \"$argv[1]\"\n"
           "end\n"
           "complete -c thaw -n __thaw_running -f -a help -d 'describe a command'\n");
    for (const command *const *at = commands; *at; at++) {
        printf("complete -c thaw -n '__thaw_running; or __thaw_running help' -f -a %s",
               (*at)->name);
        print_fish_description((*at)->summary);
        for (const option_id *id = (*at)->options; *id; id++) {
            print_fish_option(*at, *id);
        }
    }
}
