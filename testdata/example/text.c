static const char separators[] = " \t\n";

static int is_separator(char letter)
{
    for (const char *p = separators; *p; p++)
        if (*p == letter)
            return 1;
    return 0;
}

int count_words(const char *text)
{
    int words = 0;
    for (int inside = 0; *text; text++) {
        words += !inside && !is_separator(*text);
        inside = !is_separator(*text);
    }
    return words;
}

unsigned checksum(const char *text)
{
    unsigned sum = 0;
    while (*text)
        sum = sum * 31 + (unsigned char)*text++;
    return sum % 1000;
}

/* Nothing calls this, so the link removes it. */
int count_lines(const char *text)
{
    int lines = 0;
    while (*text)
        lines += *text++ == '\n';
    return lines;
}
