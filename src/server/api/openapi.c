/* The OpenAPI document, made from the routes, their parameters and the schemas. */
#include "server/api/handlers.h"
#include "server/api/routes.h"
#include "server/api/schemas.h"

#include <ctype.h>

static json_t *schema_of(const parameter *spec) {
    switch (spec->kind) {
    case PARAMETER_TEXTS:
        return json_pack("{ss si s{ss}}", "type", "array", "maxItems", MOST_REPEATS, "items",
                         "type", "string");
    case PARAMETER_INTEGER:
    case PARAMETER_NUMBER:
        return json_pack("{ss si si}", "type",
                         spec->kind == PARAMETER_NUMBER ? "number" : "integer", "minimum",
                         spec->least, "maximum", spec->most);
    default:
        return json_pack("{ss}", "type", spec->kind == PARAMETER_FLAG ? "boolean" : "string");
    }
}

static bool describe_parameters(task *work, const route *described, json_t *list) {
    unsigned takes = described->takes;
    const char *path = described->path;
    for (parameter_id id = 0; (id = next_path_parameter(&path)) < PARAMETERS;) {
        takes |= TAKES(id);
    }
    for (parameter_id id = 0; id < PARAMETERS; id++) {
        const parameter *spec = &parameters[id];
        bool is_in_path = id < QUERY_LENGTH;
        NEED(!(takes & TAKES(id)) ||
             append(work, list,
                    json_pack("{ss ss sb ss so}", "name", spec->name, "in",
                              is_in_path ? "path" : "query", "required", is_in_path, "description",
                              spec->help, "schema", schema_of(spec))));
    }
    return true;
}

/* NULL without a schema. */
static json_t *content_of(const char *schema) {
    return schema ? json_pack("{s{s{ss+}}}", "application/json", "schema", "$ref",
                              "#/components/schemas/", schema)
                  : NULL;
}

static json_t *describe_route(task *work, const route *described) {
    OWNED(json_t) list = json_array();
    describe_parameters(work, described, list);
    return json_pack(
        "{ss sO so* so* s{s{ss so*} s{ss s{s{}}}}}", "summary", described->summary, "parameters",
        list, "security", described->is_public ? json_array() : NULL, "requestBody",
        described->body
            ? json_pack("{sb so}", "required", true, "content", content_of(described->body))
            : NULL,
        "responses", "2XX", "description", "Done", "content", content_of(described->answer),
        "default", "description", "The cause of the failure", "content", "text/plain");
}

bool show_openapi(request *asked) {
    task *work = &asked->work;
    OWNED(json_t) paths = json_object();
    for (const route *next = routes; next->summary; next++) {
        char method[8] = "";
        for (int at = 0; next->method[at]; at++) {
            method[at] = (char)tolower(next->method[at]);
        }
        NEED(json_object_get(paths, next->path) || put(work, paths, next->path, json_object()));
        NEED(put(work, json_object_get(paths, next->path), method, describe_route(work, next)));
    }
    return answer(asked, json_pack("{ss s{ss ss} s[{s[]}] sO s{so s{s{ss ss ss}}}}", "openapi",
                                   "3.1.0", "info", "title", "thaw", "version", thaw_version(),
                                   "security", "key", "paths", paths, "components", "schemas",
                                   json_deep_copy(all_schemas()), "securitySchemes", "key", "type",
                                   "apiKey", "in", "header", "name", "X-API-Key"));
}
