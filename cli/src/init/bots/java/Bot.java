import java.util.List;
import java.util.Random;
import java.util.Scanner;

/** A bot that speaks UCI. It plays any board, by choosing among the legal moves that each `go` offers. */
public class Bot {
    private static final Random RANDOM = new Random();

    /**
     * Your ideas go here. `position` is the words of the last `position` command. This promotes to a
     * queen when it can, and otherwise moves at random.
     */
    static String choose(List<String> position, List<String> moves) {
        for (String move : moves) {
            if (move.endsWith("q")) return move;
        }
        return moves.get(RANDOM.nextInt(moves.size()));
    }

    public static void main(String[] arguments) {
        List<String> position = List.of();
        // After `go infinite`, the move may be sent only when `stop` comes.
        String heldBack = null;
        // Standard output is for UCI. Print your own notes with `System.err`.
        Scanner input = new Scanner(System.in);
        while (input.hasNextLine()) {
            List<String> words = List.of(input.nextLine().trim().split("\\s+"));
            String command = words.get(0);
            if (command.equals("uci")) {
                System.out.println("id name Starter\nid author You\nuciok");
            } else if (command.equals("isready")) {
                System.out.println("readyok");
            } else if (command.equals("position")) {
                position = words.subList(1, words.size());
            } else if (command.equals("go")) {
                int listStart = words.indexOf("searchmoves") + 1;
                String move = listStart > 0 ? choose(position, words.subList(listStart, words.size())) : "0000";
                System.out.println("info depth 1 score cp 0");
                if (words.contains("infinite")) heldBack = move;
                else System.out.println("bestmove " + move);
            } else if (command.equals("stop") && heldBack != null) {
                System.out.println("bestmove " + heldBack);
                heldBack = null;
            } else if (command.equals("quit")) {
                break;
            }
        }
    }
}
