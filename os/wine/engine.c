/* A UCI engine for Windows that plays the first of its `searchmoves`. Its argument gives it a habit:
 *
 *   crash   it crashes at its first search
 *   silent  it never answers a search
 *   parent  it starts a child that sleeps, and never answers a search
 *   slow    it takes 20 ms for each move
 */
#include <process.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

static void note(const char *file, unsigned long long number) {
    FILE *out = fopen(file, "a");
    fprintf(out, "%llu\n", number);
    fclose(out);
}

int main(int count, char **arguments) {
    static char line[1 << 16], move[16];
    const char *habit = count > 1 ? arguments[1] : "";
    DWORD_PTR cores, all_cores;
    if (!strcmp(habit, "child")) {
        note("child.txt", 1);
        Sleep(INFINITE);
    }
    setvbuf(stdout, NULL, _IONBF, 0);
    while (fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4)) {
        if (!strcmp(line, "uci\n")) {
            puts("id name Mock\nuciok");
        } else if (!strcmp(line, "isready\n")) {
            puts("readyok");
        } else if (strncmp(line, "go", 2) || !strcmp(habit, "silent")) {
            continue;
        } else if (!strcmp(habit, "crash")) {
            fputs("last words\n", stderr);
            fflush(stderr);
            RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
        } else if (!strcmp(habit, "parent")) {
            _spawnl(_P_NOWAIT, arguments[0], "engine", "child", NULL);
            Sleep(INFINITE);
        } else {
            if (!move[0] && GetProcessAffinityMask(GetCurrentProcess(), &cores, &all_cores)) {
                note("cores.txt", cores);
            }
            Sleep(strcmp(habit, "slow") ? 0 : 20);
            sscanf(strstr(line, "searchmoves"), "searchmoves %15s", move);
            printf("info depth 1 score cp 0\nbestmove %s\n", move);
        }
    }
    return 0;
}
