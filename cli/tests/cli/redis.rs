//! Redis with a password and TLS.

use std::net::TcpListener;

use crate::support::{ANY_PORT, Arena, Reply, eventually, randoms};

/// The password as Redis takes it, and percent-encoded for a URL.
const PASSWORD: (&str, &str) = ("sesame/@#", "sesame%2F%40%23");

/// Starts a Redis that asks for the password, with `flags` in which PORT is the port returned.
fn guarded(arena: &mut Arena, flags: &str) -> u16 {
    eventually("Redis has a port", || {
        let port = TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap().port();
        let flags = format!(
            "--bind 127.0.0.1 --unixsocket redis --logfile log --requirepass {} {}",
            PASSWORD.0,
            flags.replace("PORT", &port.to_string())
        );
        let mut redis =
            arena.folder.start_program("redis-server", &flags.split(' ').collect::<Vec<_>>());
        let ready = || arena.folder.read("log").to_lowercase().contains("ready to accept");
        eventually("Redis starts or gives up", || (ready() || redis.has_ended()).then_some(()));
        arena.redis = Some(redis);
        ready().then_some(port)
    })
}

fn set_flags(arena: &mut Arena, flags: &str) {
    arena.queue_flags = flags.split(' ').map(String::from).collect();
}

fn refusal(arena: &mut Arena, flags: &str) -> Reply {
    set_flags(arena, flags);
    let reply = arena.launch_arbiter().wait();
    assert!(!format!("{reply:?}").contains("sesame"), "{reply:?}");
    assert!(!arena.folder.path("rookery-data").exists());
    reply
}

fn two_games(arena: &Arena) -> String {
    arena.submit(&randoms("configurations = ['chess']", &["a", "b"]))
}

#[test]
#[ignore = "needs Redis"]
fn a_password_is_used_and_never_shown() {
    let mut arena = Arena::empty("15");
    let host = format!("127.0.0.1:{}", guarded(&mut arena, "--port PORT"));
    for (url, status, words) in [
        (host.clone(), 1, "give its password"),
        (format!("redis://:sesame@{host}"), 1, "give its password"),
        (format!("redis://user:sesame@{host}/?protocol=resp3"), 1, "give its password"),
        (format!("redis://:{}@{host}", PASSWORD.0), 2, "%2F"),
        (format!("redis://:sesame@{host}/first"), 2, "not a Redis URL"),
        (format!("http://:sesame@{host}"), 2, "not a Redis URL"),
    ] {
        refusal(&mut arena, &format!("--redis {url}")).fails(status, &[words]);
    }

    set_flags(&mut arena, &format!("--redis redis://:{}@{host}", PASSWORD.1));
    arena.start_arbiter();
    // A password that is refused for a while must not end the trying.
    arena.tell_redis(&format!("-a {} CONFIG SET requirepass other", PASSWORD.0));
    arena.tell_redis("-a other CLIENT KILL TYPE normal");
    let id = two_games(&arena);
    let _worker = arena.worker("w", &[]);
    let status = arena.status_when(&id, |status| {
        status["waiting"].as_str().is_some_and(|why| why.contains("password"))
    });
    arena.tell_redis(&format!("-a other CONFIG SET requirepass {}", PASSWORD.0));
    assert_eq!(arena.status_when(&id, |status| status["state"] == "finished")["games"], 2);
    let said =
        format!("{status}{}{}", arena.arbiter.as_ref().unwrap().stderr(), arena.get("/metrics"));
    assert!(!said.contains("sesame"), "{said}");
}

#[test]
#[ignore = "needs OpenSSL and Redis"]
fn tls_trusts_only_the_named_authority_and_the_certified_host() {
    let mut arena = Arena::empty("15");
    arena.folder.certify("ca", "");
    arena.folder.certify("stranger", "");
    arena.folder.certify(
        "server",
        "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let port = guarded(
        &mut arena,
        "--port 0 --tls-port PORT --tls-cert-file server.pem --tls-key-file server.key --tls-auth-clients no",
    );
    let redis = format!("--redis rediss://:{}@127.0.0.1:{port}", PASSWORD.1);
    let (plain, other_name) =
        (redis.replace("rediss:", "redis:"), redis.replace("127.0.0.1", "localhost"));
    for (flags, status, words) in [
        (redis.clone(), 1, "--redis-ca"),
        (format!("{redis} --redis-ca stranger.pem"), 1, "certificate"),
        (format!("{other_name} --redis-ca ca.pem"), 1, "certificate"),
        (format!("{redis} --redis-ca ca.key"), 2, "holds no certificate"),
        (format!("{redis} --redis-ca missing.pem"), 2, "missing.pem"),
        (format!("{plain} --redis-ca ca.pem"), 2, "rediss://"),
        (plain, 1, "rediss://"),
    ] {
        refusal(&mut arena, &flags).fails(status, &[words]);
    }

    // With no flag it trusts the system's roots, which this variable replaces.
    let by_system = format!(
        "SSL_CERT_FILE=ca.pem exec '{}' arbiter --listen {ANY_PORT} --data other {redis}",
        crate::support::ROOKERY
    );
    let other = arena.folder.start_program("sh", &["-c", &by_system]);
    eventually("it listens", || other.stderr().contains("listening").then_some(()));

    let from_windows = format!("\u{feff}{}", arena.folder.read("ca.pem").replace('\n', "\r\n"));
    arena.folder.write("ca.pem", from_windows);
    set_flags(&mut arena, &format!("{redis} --redis-ca ca.pem"));
    arena.start_arbiter();
    let (id, _worker) = (two_games(&arena), arena.worker("w", &[]));
    assert_eq!(arena.status_when(&id, |status| status["state"] == "finished")["games"], 2);
}

#[test]
#[ignore = "needs Redis"]
fn an_idle_arbiter_is_not_ready_while_redis_is_gone_or_takes_no_writes() {
    let mut arena = Arena::new("15");
    let answers = |arena: &Arena, code: &str| {
        eventually(code, || arena.get("/readyz").contains(code).then_some(()))
    };
    answers(&arena, "200 OK");
    arena.tell_redis("CONFIG SET min-replicas-to-write 1");
    answers(&arena, "503 Service");
    arena.start_redis();
    answers(&arena, "200 OK");
    arena.redis = None;
    answers(&arena, "503 Service");
}
