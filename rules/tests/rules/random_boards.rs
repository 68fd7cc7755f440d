//! Random OtherChess boards, with every option.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rookery_rules::Configuration;

use crate::support::{board_file, rng};

/// A board file in parts, so that tests can rotate and mirror it.
#[derive(Clone)]
pub struct RandomBoard {
    pub options: String,
    pub rows: Vec<Vec<String>>,
}

impl RandomBoard {
    /// Returns a valid board of any size and seat count, often small so that kings get captured.
    fn random(rng: &mut ChaCha8Rng) -> RandomBoard {
        let longest = *[5, 6, 8, 12, 16, 26, 26].choose(rng).expect("not empty");
        let [width, height] = [(); 2].map(|()| rng.random_range((longest / 2).max(4)..=longest));
        let most_seats = (width * height / 7).clamp(2, 16);
        let seats = if rng.random_bool(0.25) { 2 } else { rng.random_range(2..=most_seats) };
        RandomBoard::sized(width, height, seats, 0.4, rng)
    }

    /// Returns seeded boards. The first 15 have 2 to 16 seats, and sizes that include the extremes.
    pub fn series(count: usize) -> impl Iterator<Item = RandomBoard> {
        let sizes = [(4, 4), (26, 4), (4, 26), (8, 8), (11, 12), (16, 16), (13, 17), (26, 26)];
        (0..count).map(move |seed| {
            let mut rng = rng(seed as u64);
            match sizes.get(seed / 2).filter(|_| seed < 15) {
                Some(&(width, height)) => {
                    RandomBoard::sized(width, height, seed + 2, 0.1, &mut rng)
                }
                None => RandomBoard::random(&mut rng),
            }
        })
    }

    fn sized(
        width: usize,
        height: usize,
        seats: usize,
        mut crowding: f64,
        rng: &mut ChaCha8Rng,
    ) -> RandomBoard {
        let mut draft = RandomBoard {
            options: options(seats, rng),
            rows: vec![vec![String::new(); width]; height],
        };
        loop {
            draft.scatter(seats, crowding, rng);
            match Configuration::from_board_file(&draft.text(), "random") {
                Ok(_) => return draft,
                Err(error) => assert!(error.to_string().contains("is attacked"), "{error}"),
            }
            crowding *= 0.9;
        }
    }

    fn scatter(&mut self, seats: usize, crowding: f64, rng: &mut ChaCha8Rng) {
        let walls = rng.random_range(0.0..0.3);
        let mut cells: Vec<&mut String> = self.rows.iter_mut().flatten().collect();
        cells.shuffle(rng);
        for (at, cell) in cells.into_iter().enumerate() {
            let upgrade = if rng.random_bool(0.1) { "+" } else { "" };
            *cell = if at < seats {
                format!("K{}{upgrade}", at + 1)
            } else if rng.random_bool(walls) {
                "#".to_owned()
            } else if rng.random_bool(crowding) {
                let kind = ["P", "P", "N", "B", "R", "Q"].choose(rng).expect("not empty");
                format!("{kind}{}{upgrade}", rng.random_range(1..=seats))
            } else {
                if upgrade.is_empty() { "." } else { upgrade }.to_owned()
            };
        }
    }

    pub fn text(&self) -> String {
        let rows: Vec<String> = self.rows.iter().map(|row| row.join(" ")).collect();
        board_file(&self.options, &rows.join("/"))
    }

    pub fn configuration(&self) -> Configuration {
        Configuration::from_board_file(&self.text(), "random").expect("a valid board")
    }

    pub fn mirrored(&self) -> RandomBoard {
        RandomBoard { rows: self.rows.iter().rev().cloned().collect(), ..self.clone() }
    }

    pub fn transposed(&self) -> RandomBoard {
        let column = |file: usize| self.rows.iter().map(|row| row[file].clone()).collect();
        RandomBoard { rows: (0..self.rows[0].len()).map(column).collect(), ..self.clone() }
    }
}

fn options(seats: usize, rng: &mut ChaCha8Rng) -> String {
    let mut order: Vec<usize> = (1..=seats).collect();
    order.shuffle(rng);
    let mut text = format!("turn_order = {order:?}\n");
    if rng.random() {
        order.shuffle(rng);
        let teams: Vec<&[usize]> = order.chunks(rng.random_range(1..seats)).collect();
        text += &format!("teams = {teams:?}\n");
    }
    if rng.random_bool(0.25) {
        text += &format!("quiet_plies = {}\n", rng.random_range(1..60));
    }
    for (key, values) in [
        ("riders", &["free", "all-the-way", "halfling"][..]),
        ("knights", &["around", "jump"]),
        ("ending", &["last-standing", "last-standing", "first-out"]),
    ] {
        text += &format!("{key} = {:?}\n", values.choose(rng).expect("not empty"));
    }
    text
}
