#include "cli/command.h"

#include <string.h>

extern const command train_command, recommend_command, predict_command, similar_command,
    audience_command, ask_command, similarity_command, clusters_command, evaluate_command,
    tune_command, serve_command, info_command, models_command, fetch_command;

const command *const commands[] = {
    &train_command, &recommend_command,  &predict_command,  &similar_command,  &audience_command,
    &ask_command,   &similarity_command, &clusters_command, &evaluate_command, &tune_command,
    &serve_command, &info_command,       &models_command,   &fetch_command,    NULL,
};

const command *find_command(const char *name) {
    const command *const *at = commands;
    while (*at && strcmp((*at)->name, name) != 0) {
        at++;
    }
    return *at;
}

phrase command_synopsis(const command *chosen) {
    phrase synopsis = {""};
    for (const option_id *id = chosen->options; *id; id++) {
        if (list_holds(chosen->required, *id)) {
            phrase_add(&synopsis, "%s ", option_usage(*id).text);
        } else if (!option_specs[*id].name) {
            phrase_add(&synopsis, "[%s] ", option_usage(*id).text);
        }
    }
    const char *opening = chosen->needs_alternative ? "(" : "[";
    const char *closing = chosen->needs_alternative ? ") " : "] ";
    for (const option_id *id = chosen->alternatives; id && *id; id++) {
        phrase_add(&synopsis, "%s%s%s", id == chosen->alternatives ? opening : "| ",
                   option_usage(*id).text, id[1] ? " " : closing);
    }
    phrase_add(&synopsis, "[OPTION]...");
    return synopsis;
}
