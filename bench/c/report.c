/* Each result is printed as it arrives, which shows progress. Summaries and the JSON come last. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ROWS = 2048 };

typedef struct row {
    char group[64], name[160];
    const char *baseline;
    double ours, first_call, theirs;
} row;

static row rows[MOST_ROWS];
static int row_count;

void report(const char *group, const char *name, double ours, double first_call,
            const char *baseline, double theirs) {
    require(row_count < MOST_ROWS, "too many results");
    row *r = &rows[row_count++];
    *r = (row){.baseline = baseline, .ours = ours, .first_call = first_call, .theirs = theirs};
    (void)snprintf(r->group, sizeof r->group, "%s", group);
    (void)snprintf(r->name, sizeof r->name, "%s", name);
    printf("[%3d] %-22s %-42s %9.4g ms  %s %9.4g ms  %5.2fx", row_count, group, name, 1e3 * ours,
           baseline, 1e3 * theirs, theirs / ours);
    if (first_call > 0)
        printf("  first call %.3g ms", 1e3 * first_call);
    putchar('\n');
    (void)fflush(stdout);
}

static void summarise_group(int first) {
    double logs = 0, worst = INFINITY;
    int count = 0;
    for (int i = 0; i < row_count; i++) {
        if (strcmp(rows[i].group, rows[first].group) != 0)
            continue;
        if (i < first)
            return;
        logs += log(rows[i].theirs / rows[i].ours);
        worst = fmin(worst, rows[i].theirs / rows[i].ours);
        count++;
    }
    printf("%s against %s: geometric mean %.2fx, worst %.2fx, of %d\n", rows[first].group,
           rows[first].baseline, exp(logs / count), worst, count);
}

void finish_report(const char *json_path) {
    for (int i = 0; i < row_count; i++)
        summarise_group(i);
    if (!json_path)
        return;
    FILE *json = fopen(json_path, "w");
    require(json, "cannot create the JSON file");
    (void)fprintf(json, "{\"versions\": {\"libtensork\": \"%s\"}, \"rows\": [", tensork_version());
    for (const row *r = rows; r < rows + row_count; r++)
        (void)fprintf(json,
                      "%s\n{\"group\": \"%s\", \"case\": \"%s\", \"first_call\": %.4g, "
                      "\"seconds\": {\"libtensork\": %.4g, \"%s\": %.4g}, \"ratio\": %.4g}",
                      r > rows ? "," : "", r->group, r->name, r->first_call, r->ours, r->baseline,
                      r->theirs, r->theirs / r->ours);
    require(fputs("\n]}\n", json) >= 0 && fclose(json) == 0, "cannot write the JSON file");
}
