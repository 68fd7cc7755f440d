//! Three arbiters on PostgreSQL play SPRTs and Swisses while every part is killed, frozen and cut off.

mod cluster;
mod network;
mod series;

use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;

use self::cluster::{ARBITERS, Cluster, Node, WORKERS, all_nodes};
use self::network::{Network, in_namespaces};
use self::series::{Series, tournament_command};
use super::seeded_faults;
use crate::support::{eventually, get, metric};

/// The pause between looks at the tournaments, which leaves the processors to the cluster.
const LOOK_EVERY: Duration = Duration::from_millis(80);
/// Six engines play three pairs.
const GAMES_IN_A_SWISS_ROUND: u64 = 6;
/// How long a fault lasts, in milliseconds, beside a lease of 1,000.
const WITHIN_A_LEASE: Range<u64> = 50..900;
const PAST_A_LEASE: Range<u64> = 1_300..1_800;
const EITHER: Range<u64> = 200..2_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Arbiter,
    Worker,
    Redis,
    Postgres,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Harm {
    Kill,
    Freeze,
    FreezeBriefly,
    CutFromEverything,
    CutFromPostgres,
    CutFromRedis,
    CutFromWorkers,
    Flush,
}

const FAULTS: [(Target, Harm); 17] = {
    use {Harm::*, Target::*};
    [
        (Arbiter, Kill),
        (Arbiter, Freeze),
        (Arbiter, FreezeBriefly),
        (Arbiter, CutFromEverything),
        (Arbiter, CutFromPostgres),
        (Arbiter, CutFromRedis),
        (Arbiter, CutFromWorkers),
        (Worker, Kill),
        (Worker, Freeze),
        (Worker, CutFromEverything),
        (Redis, Kill),
        (Redis, Freeze),
        (Redis, CutFromEverything),
        (Redis, Flush),
        (Postgres, Kill),
        (Postgres, Freeze),
        (Postgres, CutFromEverything),
    ]
};

struct FaultTest {
    sprt: Series,
    swiss: Series,
    cluster: Cluster,
    random: ChaCha8Rng,
    /// The address of the arbiter that the test asks, which the present fault does not strike.
    asked: String,
}

impl FaultTest {
    fn start(network: Network, random: ChaCha8Rng) -> Self {
        let cluster = Cluster::start(network);
        let (folder, asked) = (&cluster.folder, cluster.address(ARBITERS[0]));
        let sprt = Series::new("sprt", "sprt = { elo0 = 0, elo1 = 100 }", &[12, 5], folder, &asked);
        assert_eq!(sprt.undisturbed_status()["sprt"]["verdict"], "H1");
        let swiss = Series::new("swiss", "rounds = 4", &[3, 4, 5, 6, 8, 12], folder, &asked);
        Self { sprt, swiss, cluster, random, asked }
    }

    fn look(&mut self) {
        self.cluster.assert_that_no_node_has_ended_by_itself();
        for series in [&mut self.sprt, &mut self.swiss] {
            series.keep_running(&self.cluster.folder, &self.asked);
        }
        sleep(LOOK_EVERY);
    }

    fn export(&mut self) {
        for series in [&mut self.sprt, &mut self.swiss] {
            series.export(&self.cluster.folder, &self.asked);
        }
    }

    fn look_until(&mut self, end: Instant) {
        while Instant::now() < end {
            self.look();
        }
    }

    /// Waits until the SPRT has more games and the Swiss has another round. The Swiss cannot get there
    /// while any job is lost, or while it has no planner.
    fn wait_for_play(&mut self) {
        self.look();
        let (sprt, swiss) = (self.sprt.games(), self.swiss.games());
        let next_round = (swiss / GAMES_IN_A_SWISS_ROUND + 1) * GAMES_IN_A_SWISS_ROUND;
        eventually("play goes on", || {
            self.look();
            (self.sprt.games() > sprt && self.swiss.games() > next_round).then_some(())
        });
    }

    /// Prefers an arbiter that would be missed, because it has workers or plans a tournament.
    fn choose_arbiter(&mut self) -> Node {
        let weights = ARBITERS.map(|arbiter| {
            let value = |series| metric(&self.cluster.address(arbiter), series).unwrap_or(0.0);
            (arbiter, 0.1 + value("rookery_workers") + 2.0 * value("rookery_tournaments_planned"))
        });
        let mut point = self.random.random::<f64>() * weights.iter().map(|it| it.1).sum::<f64>();
        let is_chosen = |&(_, weight): &(Node, f64)| {
            point -= weight;
            point < 0.0
        };
        weights.into_iter().find(is_chosen).map_or(ARBITERS[0], |(arbiter, _)| arbiter)
    }

    fn suffer(&mut self, target: Target, harm: Harm) {
        let node = match target {
            Target::Arbiter => self.choose_arbiter(),
            Target::Worker => *WORKERS.choose(&mut self.random).unwrap(),
            Target::Redis => Node::Redis,
            Target::Postgres => Node::Postgres,
        };
        let others: Vec<_> = ARBITERS.into_iter().filter(|&arbiter| arbiter != node).collect();
        self.asked = self.cluster.address(*others.choose(&mut self.random).unwrap());
        self.export();

        match harm {
            Harm::Kill => self.cluster.kill(node),
            Harm::Freeze | Harm::FreezeBriefly => drop(self.cluster.signal(node, Signal::STOP)),
            Harm::CutFromEverything => self.cluster.cut(node, &all_nodes()),
            Harm::CutFromPostgres => self.cluster.cut(node, &[Node::Postgres]),
            Harm::CutFromRedis => self.cluster.cut(node, &[Node::Redis]),
            Harm::CutFromWorkers => self.cluster.cut(node, &WORKERS),
            Harm::Flush => return self.cluster.flush_redis(),
        }
        let (length, play_must_go_on) = match target {
            _ if harm == Harm::FreezeBriefly => (WITHIN_A_LEASE, false),
            Target::Arbiter | Target::Worker => (PAST_A_LEASE, true),
            Target::Redis | Target::Postgres => (EITHER, false),
        };
        let start = Instant::now();
        let end = start + Duration::from_millis(self.random.random_range(length));
        if play_must_go_on {
            // Reports that were on their way when the fault struck must not count as play.
            self.look_until(start + (end - start) / 2);
            self.wait_for_play();
            println!("    play had gone on without {node:?} after {:.1?}", start.elapsed());
        }
        self.look_until(end);
        match harm {
            Harm::Kill => self.cluster.start_node(node),
            Harm::Freeze | Harm::FreezeBriefly => drop(self.cluster.signal(node, Signal::CONT)),
            _ => self.cluster.reconnect(),
        }
    }

    /// Waits until every arbiter serves again and every tournament has ended, and checks them all.
    fn finish(&mut self) {
        for address in ARBITERS.map(|arbiter| self.cluster.address(arbiter)) {
            eventually("each arbiter is back, and knows the others", || {
                let is_ready = get(&address, "/readyz").contains("200 OK");
                (is_ready && metric(&address, "rookery_arbiters") == Some(3.0)).then_some(())
            });
        }
        let (folder, mut listed) = (&self.cluster.folder, Vec::new());
        eventually("every tournament ends", || {
            sleep(LOOK_EVERY);
            let reply = tournament_command(folder, &self.asked, &["list", "--json"]);
            let list = (reply.status == Some(0)).then(|| reply.json())?;
            listed.clone_from(list["items"].as_array().unwrap());
            listed.iter().all(|item| item["state"] != "running").then_some(())
        });
        let [sprts, swisses] = [&mut self.sprt, &mut self.swiss]
            .map(|series| series.check_all(&listed, folder, &self.asked));
        let games: u64 = listed.iter().map(|item| item["games"].as_u64().unwrap()).sum();
        println!("{sprts} SPRTs and {swisses} Swisses, with {games} games, are as if undisturbed");
        self.cluster.assert_that_no_node_has_ended_by_itself();
    }
}

#[test]
#[ignore = "needs Redis, PostgreSQL, iproute2 and user namespaces"]
fn play_goes_on_and_every_result_is_that_of_an_undisturbed_run() {
    let name = "chaos::three_arbiters::play_goes_on_and_every_result_is_that_of_an_undisturbed_run";
    in_namespaces(name, |network| {
        let ((faults, random), start) = (seeded_faults(&FAULTS), Instant::now());
        let mut test = FaultTest::start(network, random);
        test.wait_for_play();
        for (number, (target, harm)) in (1..).zip(faults) {
            println!("{number}: {harm:?} {target:?}, at {:.1?}", start.elapsed());
            test.suffer(target, harm);
            // Otherwise the next fault strikes while the cluster is still recovering.
            if test.random.random_bool(0.4) {
                test.wait_for_play();
            }
        }
        test.finish();
    });
}
