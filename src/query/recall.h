/* Remembering the list of a user who is asked about alone, as a server does again and again. */
#pragma once

#include "query/select.h"

/* Whether the user's scores and own items are just as the model's training left them. */
bool is_memorable(const thaw_view *view, const thaw_list_request *request, const profile *user);

/* Fills a whole list from memory, or returns false. */
bool recall_list(const selection *rules, const profile *user, list_entry *list);

/* The scores are the user's, with their own items left out. */
void remember_list(const selection *rules, const profile *user, const ranking *scores);
