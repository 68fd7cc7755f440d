/* An engine for tests whose strength is a known function of its options. It picks among the legal moves that it is
   sent, and reports a hopeless score with a chance that grows with its options' loss. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int alpha = 20, beta = 80, idle = 50, crash_above = 100;

static unsigned long long mix(unsigned long long state, const char *text) {
    while (*text) state = (state ^ *text++) * 0x9e3779b97f4a7c15ULL, state ^= state >> 31;
    return state;
}

int main(int argc, char **argv) {
    static char line[1 << 16];
    unsigned long long state = 0, seed;
    int count;
    char book[999], extra[99] = "";
    if (argc > 1 && strcmp(argv[1], "bench") == 0) return puts("1 nodes 1 nps") < 0;
    if (argc > 1 && sscanf(argv[1], "genfens %d seed %llu book %998s %98s", &count, &seed, book, extra) >= 3) {
        /* The book has one rank of the board. There are only 64 positions, so that some repeat. */
        if (fscanf(fopen(book, "r"), "%8s", line) != 1 || strcmp(extra, "rooks") != 0) return 1;
        for (int i = 0; i < count; i++) {
            char white[] = "PPPPPPPP", black[] = "pppppppp";
            seed = mix(seed, "next");
            white[seed % 8] = black[seed / 8 % 8] = '1';
            printf("info string genfens %s/%s/8/8/8/8/%s/R3K2R w KQkq - 0 1\n", line, black, white);
        }
        return 0;
    }
    while (fgets(line, sizeof line, stdin)) {
        sscanf(line, "setoption name Alpha value %d", &alpha);
        sscanf(line, "setoption name Beta value %d", &beta);
        sscanf(line, "setoption name Idle value %d", &idle);
        sscanf(line, "setoption name CrashAbove value %d", &crash_above);
        if (strcmp(line, "uci\n") == 0) {
            puts("option name Alpha type spin default 20 min 0 max 100");
            puts("option name Beta type spin default 80 min 0 max 100");
            puts("option name Idle type spin default 50 min 0 max 100");
            puts("option name Hash type spin default 1 min 1 max 100");
            puts("option name CrashAbove type string default 100\nuciok");
        } else if (strcmp(line, "isready\n") == 0) {
            puts("readyok");
        } else if (strncmp(line, "position", 8) == 0) {
            state = mix(alpha * 10007 + beta * 101 + idle, line);
        } else if (strncmp(line, "go", 2) == 0) {
            if (idle > crash_above) abort();
            char *moves[999], *listed = strstr(line, "searchmoves");
            int count = 0, loss = (alpha - 60) * (alpha - 60) + (beta - 40) * (beta - 40);
            for (char *move = listed ? strtok(listed + 11, " \n") : 0; move; move = strtok(0, " \n")) moves[count++] = move;
            int score = (int)(state % 8000) < 400 + loss ? -2000 : (int)(state >> 40) % 100;
            printf("info depth 1 score cp %d\nbestmove %s\n", score, count ? moves[(state >> 16) % count] : "0000");
        }
        fflush(stdout);
    }
    return 0;
}
