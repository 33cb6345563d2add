#include <stdio.h>

int count_words(const char *text);
unsigned checksum(const char *text);

int main(int argc, char **argv)
{
    const char *text = argc > 1 ? argv[1] : "whole program analysis";
    printf("%d words, checksum %u\n", count_words(text), checksum(text));
    return 0;
}
