//! gRPC and HTTP over TLS, on the one port.

use super::{run_as, start_as};
use crate::support::{Arena, from_the_start};

fn certified() -> Arena {
    let arena = Arena::empty("15");
    arena.folder.certify("ca", "");
    arena.folder.certify("stranger", "");
    let signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    arena.folder.certify("server", signed);
    arena
}

fn secure_arbiter() -> Arena {
    let mut arena = certified();
    arena.queue_flags =
        ["--tls-cert", "server.pem", "--tls-key", "server.key"].map(String::from).into();
    arena.start_arbiter();
    arena
}

#[test]
#[ignore = "needs OpenSSL and curl"]
fn clients_workers_and_curl_all_speak_tls() {
    let mut arena = secure_arbiter();
    let bare = arena.address.clone();
    arena.address = format!("https://{bare}");
    let _worker = start_as(&arena, "admin", "worker --slots 1 --no-sandbox --tls-ca ca.pem");
    arena.folder.write("t.toml", from_the_start(""));
    let status = run_as(&arena, "admin", "tournament submit t.toml --wait --json --tls-ca ca.pem");
    assert_eq!(status.ok().json()["games"], 2);
    run_as(&arena, "admin", "backup b --tls-ca ca.pem").ok();
    arena.folder.script("bot", &format!("exec '{}' bot random", crate::support::ROOKERY));
    let duel =
        "match -engine name=A -engine name=B -each cmd=./bot tc=inf depth=1 -rounds 1 -maxmoves 3";
    run_as(&arena, "admin", &format!("{duel} --tls-ca ca.pem")).ok();

    let by_system_roots = format!(
        "SSL_CERT_FILE=ca.pem '{}' tournament list --arbiter {}",
        crate::support::ROOKERY,
        arena.address
    );
    arena.folder.start_program("sh", &["-c", &by_system_roots]).wait().ok();

    let curl = |line: String| {
        let line = format!("-sS --noproxy * --cacert ca.pem -w %{{http_version}} {line}/healthz");
        arena.folder.start_program("curl", &line.split(' ').collect::<Vec<_>>()).wait().ok().stdout
    };
    assert_eq!(curl(format!("--http1.1 https://{bare}")), "ok\n1.1");
    assert_eq!(curl(format!("--http2 https://{bare}")), "ok\n2");
    assert_eq!(
        curl(format!("http://{bare}")),
        "this arbiter speaks TLS; write its address as https://HOST:PORT\n1.1"
    );
}

#[test]
#[ignore = "needs OpenSSL"]
fn a_wrong_scheme_name_or_authority_ends_a_client_or_worker_with_its_hint() {
    let (arena, plain) = (secure_arbiter(), Arena::without_redis(""));
    let (address, other_name) = (&arena.address, arena.address.replace("127.0.0.1", "localhost"));
    for (flags, words) in [
        (format!("http://{address}"), "write its address as https://"),
        (format!("https://{address} --tls-ca stranger.pem"), "not signed by an authority"),
        (format!("https://{other_name} --tls-ca ca.pem"), "not valid for name"),
        (format!("https://{} --tls-ca ca.pem", plain.address), "does not speak TLS"),
        (format!("http://{address} --tls-ca ca.pem"), "is unencrypted"),
        (format!("{address} --tls-ca ca.key"), "holds no certificate"),
    ] {
        for command in ["tournament list", "worker --slots 1"] {
            let line = format!("{command} --arbiter {flags}");
            let reply = arena.folder.run(&line.split(' ').collect::<Vec<_>>());
            assert!(reply.status > Some(0) && reply.stderr.contains(words), "{line}: {reply:?}");
        }
    }
}

#[test]
#[ignore = "needs OpenSSL"]
fn bad_certificates_are_refused_before_anything_is_written() {
    let arena = certified();
    for (flags, words) in [
        ("--tls-cert absent.pem --tls-key server.key", "--tls-cert absent.pem: No such file"),
        ("--tls-cert server.key --tls-key server.key", "holds no certificate"),
        ("--tls-cert server.pem --tls-key server.pem", "holds no private key"),
        ("--tls-cert server.pem --tls-key ca.key", "the key of another certificate"),
        ("--tls-cert server.pem", "--tls-key"),
    ] {
        let line = format!("arbiter --listen 127.0.0.1:0 {flags}");
        arena.folder.run(&line.split(' ').collect::<Vec<_>>()).fails(2, &[words]);
    }
    assert!(!arena.folder.path("rookery-data").exists());
}

#[test]
#[ignore = "needs OpenSSL"]
fn a_renewed_certificate_is_served_once_its_key_is_there_too() {
    let arena = secure_arbiter();
    let is_signed_by = |authority: &str| {
        let line = format!("tournament list --arbiter {} --tls-ca {authority}.pem", arena.address);
        arena.folder.run(&Vec::from_iter(line.split(' '))).status == Some(0)
    };
    arena.folder.certify("new", "-CA stranger.pem -CAkey stranger.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
    arena.folder.write("server.pem", arena.folder.read("new.pem"));
    assert_eq!(["ca", "stranger"].map(is_signed_by), [true, false]);
    arena.folder.write("server.key", arena.folder.read("new.key"));
    assert_eq!(["ca", "stranger"].map(is_signed_by), [false, true]);
}
