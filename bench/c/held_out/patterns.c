/* Matches lines against wildcard patterns with character classes, by recursive backtracking. */
#include "../common.h"

static char text[20001];
static const char *const patterns[] = {"*t?e*[a-h]s*", "*[m-z][m-z] *ao*", "?[a-i]* * *n", "*e*e*e*w*f*"};

/* Return the pattern after its first element if that matches `letter`, and otherwise NULL. */
static const char *match_element(const char *pattern, char letter) {
    switch (*pattern) {
    case '?': return pattern + 1;
    case '[': return letter >= pattern[1] && letter <= pattern[3] ? pattern + 5 : NULL;
    default: return *pattern == letter ? pattern + 1 : NULL;
    }
}

static int match_line(const char *pattern, const char *line) {
    if (*pattern == '*')
        return match_line(pattern + 1, line) || (*line >= ' ' && match_line(pattern, line + 1));
    if (*line < ' ')
        return !*pattern;
    pattern = match_element(pattern, *line);
    return pattern && match_line(pattern, line + 1);
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    while (size--) {
        generate_text(text, sizeof text - 1);
        for (const char *line = text; (line = strchr(line, '\n'));) {
            line++;
            for (int index = 0; index < 4; index++)
                checksum = update_checksum(checksum, match_line(patterns[index], line));
        }
    }
    return checksum;
}
