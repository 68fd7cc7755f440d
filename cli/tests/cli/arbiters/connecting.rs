//! Reaching PostgreSQL: its URL, a password and TLS.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use crate::support::{
    ANY_PORT, Arena, Folder, POSTGRES, Process, ROOKERY, eventually, from_the_start, query,
};
use crate::workers::finished;

/// The password as PostgreSQL takes it, and percent-encoded for a URL.
const PASSWORD: (&str, &str) = ("sesame/@#", "sesame%2F%40%23");

/// A server that takes only TLS with a password. It listens on 127.0.0.1 and 127.0.0.2, and the
/// authority `ca.pem` has certified only the first.
struct SecureServer {
    process: Option<Process>,
    port: u16,
}

impl SecureServer {
    fn start(folder: &Folder) -> Self {
        folder.certify("ca", "");
        folder.certify("stranger", "");
        folder.certify(
            "server",
            "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        );
        folder
            .write("pg/hba.conf", "local all all trust\nhostssl all all 127.0.0.0/8 scram-sha-256");
        for file in ["server.pem", "server.key"] {
            let copy = format!("pg/{file}");
            folder.write(&copy, folder.read(file));
            fs::set_permissions(folder.path(&copy), fs::Permissions::from_mode(0o600)).unwrap();
        }
        let place = folder.path("pg").display().to_string();
        // Another test may take the port before PostgreSQL has it.
        let server = eventually("PostgreSQL has a port", || {
            let port = TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap().port();
            let line = format!(
                "pg -p {port} -h 127.0.0.1,127.0.0.2 -c fsync=off -c hba_file={place}/hba.conf \
                 -c ssl=on -c ssl_cert_file={place}/server.pem -c ssl_key_file={place}/server.key"
            );
            let process = folder.start_program(POSTGRES, &Vec::from_iter(line.split(' ')));
            let mut server = Self { process: Some(process), port };
            let process = server.process.as_mut().unwrap();
            eventually("PostgreSQL starts", || {
                assert!(!process.has_ended(), "{}", process.stderr());
                process.stderr().contains("ready to accept").then_some(())
            });
            (!process.stderr().contains("could not bind")).then_some(server)
        });
        let local = format!("postgres://rookery@/postgres?host={place}&port={}", server.port);
        query(&local, &format!("ALTER ROLE rookery PASSWORD '{}'", PASSWORD.0));
        server
    }

    fn url(&self, host: &str, parameters: &str) -> String {
        format!("postgres://rookery:{}@{host}:{}/postgres?{parameters}", PASSWORD.1, self.port)
    }
}

/// SIGKILL would leave the server's shared memory behind.
impl Drop for SecureServer {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take()
            && !process.has_ended()
        {
            process.signal(Signal::QUIT);
            process.wait();
        }
    }
}

#[track_caller]
fn assert_refused(folder: &Folder, url: &str, status: i32, words: &str) {
    let reply = folder.run(&["arbiter", "--listen", ANY_PORT, "--database", url]);
    assert!(!format!("{reply:?}").contains("sesame"), "{reply:?}");
    reply.fails(status, &[words]);
}

#[test]
fn a_bad_url_and_a_missing_server_are_refused_without_showing_the_password() {
    let folder = Folder::new();
    let nowhere = format!("host={}", folder.path("").display());
    for (url, status, words) in [
        (format!("mysql://me:sesame@/arena?{nowhere}"), 2, "postgres://"),
        (format!("postgres://me:sesame@/arena?{nowhere}&port=first"), 2, "port"),
        (format!("postgres://me:sesame@/arena?{nowhere}&sslmode=maybe"), 2, "sslmode"),
        (format!("postgres://me:sesame@/arena?{nowhere}"), 1, "PostgreSQL"),
        (format!("postgres://me@/arena?{nowhere}&password=sesame"), 1, "PostgreSQL"),
    ] {
        assert_refused(&folder, &url, status, words);
    }
}

#[test]
#[ignore = "needs OpenSSL and PostgreSQL"]
fn tls_checks_as_much_as_sslmode_asks_and_the_password_is_never_shown() {
    let mut arena = Arena::empty("15");
    let server = SecureServer::start(&arena.folder);
    let (certified, other) = ("127.0.0.1", "127.0.0.2");
    for (host, parameters, status, words) in [
        (certified, "sslmode=disable", 1, "no encryption"),
        (certified, "sslmode=verify-full", 1, "certificate"),
        (certified, "sslmode=verify-full&sslrootcert=stranger.pem", 1, "certificate"),
        (certified, "sslmode=verify-ca&sslrootcert=stranger.pem", 1, "certificate"),
        (certified, "sslmode=require&sslrootcert=stranger.pem", 1, "certificate"),
        (other, "sslmode=verify-full&sslrootcert=ca.pem", 1, "certificate"),
        (certified, "sslmode=verify-full&sslrootcert=missing.pem", 2, "missing.pem"),
        (certified, "sslmode=verify-full&sslrootcert=ca.key", 2, "holds no certificate"),
    ] {
        assert_refused(&arena.folder, &server.url(host, parameters), status, words);
    }
    let wrong_password = server.url(certified, "").replace(PASSWORD.1, "sesame");
    assert_refused(&arena.folder, &wrong_password, 1, "password");

    for (host, parameters) in [
        (other, "sslmode=prefer"),
        (other, "sslmode=require"),
        (other, "sslmode=verify-ca&sslrootcert=ca.pem"),
        (certified, "sslmode=verify-full&sslrootcert=ca.pem"),
    ] {
        arena.queue_flags = vec!["--database".into(), server.url(host, parameters)];
        arena.start_arbiter();
        let _worker = arena.worker("w", &[]);
        assert_eq!(finished(&arena, &arena.submit(&from_the_start("")))["games"], 2);
        let arbiter = arena.arbiter.take().unwrap();
        arbiter.signal(Signal::TERM);
        assert!(!arbiter.wait().ok().stderr.contains("sesame"));
    }

    let url = server.url(certified, "sslmode=require").replace(&format!(":{}", PASSWORD.1), "");
    let variables = [format!("PGPASSWORD={}", PASSWORD.0), format!("ROOKERY_DATABASE={url}")];
    let line = [&variables[0], &variables[1], ROOKERY, "arbiter", "--listen", ANY_PORT];
    arena.wait_until_listening(arena.folder.start_program("env", &line));
    let listed = arena.tournament(&["list", "--json"]).ok().json();
    assert_eq!(listed["items"].as_array().unwrap().len(), 4);
}
