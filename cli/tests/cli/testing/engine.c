/* A chess engine for tests. It lets Stockfish search to a fixed depth, so that a patch can set its strength. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "settings.h"

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "bench") == 0) {
        printf("%d nodes %d nps\n", BENCH, SPEED);
        return 0;
    }
    FILE *searcher = popen("exec /usr/games/stockfish", "w");
    static char line[1 << 16];
    int searches = 0;
    while (fgets(line, sizeof line, stdin)) {
        if (strncmp(line, "go", 2) != 0) {
            fputs(line, searcher);
        } else if (++searches == CRASH_AT) {
            fputs("out of luck\n", stderr);
            abort();
        } else {
            fprintf(searcher, "go depth %d\n", DEPTH);
        }
        fflush(searcher);
    }
    return 0;
}
