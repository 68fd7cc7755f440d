// A bot that speaks UCI. It plays any board, by choosing among the legal moves that each `go` offers.

#include <algorithm>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

using Words = std::vector<std::string>;

// Your ideas go here. `position` is the words of the last `position` command. This promotes to a
// queen when it can, and otherwise moves at random.
std::string choose([[maybe_unused]] const Words& position, const Words& moves) {
    static std::mt19937 random{std::random_device{}()};
    for (const auto& move : moves) {
        if (move.back() == 'q') return move;
    }
    return moves[random() % moves.size()];
}

int main() {
    Words position;
    // After `go infinite`, the move may be sent only when `stop` comes.
    std::string held_back;
    // Standard output is for UCI, and `std::endl` flushes it. Print your own notes to `std::cerr`.
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream stream(line);
        std::string command;
        stream >> command;
        Words words;
        for (std::string word; stream >> word;) words.push_back(word);

        if (command == "uci") {
            std::cout << "id name Starter\nid author You\nuciok" << std::endl;
        } else if (command == "isready") {
            std::cout << "readyok" << std::endl;
        } else if (command == "position") {
            position = words;
        } else if (command == "go") {
            auto list = std::find(words.begin(), words.end(), "searchmoves");
            auto move = list == words.end() ? "0000" : choose(position, Words(list + 1, words.end()));
            std::cout << "info depth 1 score cp 0" << std::endl;
            if (std::count(words.begin(), words.end(), "infinite") > 0) held_back = move;
            else std::cout << "bestmove " << move << std::endl;
        } else if (command == "stop" && !held_back.empty()) {
            std::cout << "bestmove " << held_back << std::endl;
            held_back.clear();
        } else if (command == "quit") {
            break;
        }
    }
}
