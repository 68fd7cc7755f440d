//! Roles, tokens, quotas, rate limits and TLS.

mod accounts;
mod authors;
mod table;
mod tls;
mod tokens;

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{Arena, Process, Reply};

/// Starts a command with the token in the file `NAME.token`, or for `admin` the arbiter's own.
pub fn start_as(arena: &Arena, name: &str, line: &str) -> Process {
    let token = if name == "admin" { String::new() } else { format!("--token-file {name}.token") };
    let line = format!("{line} --arbiter {} {token}", arena.address);
    arena.folder.start(&line.split_whitespace().collect::<Vec<_>>())
}

pub fn run_as(arena: &Arena, name: &str, line: &str) -> Reply {
    start_as(arena, name, line).wait()
}

/// Returns the new token, and writes it to `NAME.token`.
pub fn issue(arena: &Arena, role: &str, name: &str) -> String {
    let token =
        run_as(arena, "admin", &format!("token create --role {role} --name {name}")).ok().stdout;
    arena.folder.write(&format!("{name}.token"), &token);
    token.trim().to_owned()
}

pub fn http_status(arena: &Arena, path: &str, token: Option<&str>) -> u16 {
    http_status_of(arena, path, "", token)
}

/// The body of a request that uploads a file.
const FILE: &str = "a file";

/// Makes an HTTP request, which is a POST if it has a body.
fn http_status_of(arena: &Arena, path: &str, body: &str, token: Option<&str>) -> u16 {
    let header = token.map(|token| format!("Authorization: Bearer {}\r\n", token.trim()));
    let request = format!(
        "{} {path} HTTP/1.0\r\n{}Content-Type: application/{}\r\nContent-Length: {}\r\n\r\n{body}",
        if body.is_empty() { "GET" } else { "POST" },
        header.unwrap_or_default(),
        if body == FILE { "octet-stream" } else { "json" },
        body.len()
    );
    let mut stream = TcpStream::connect(&arena.address).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut start = [0; "HTTP/1.0 200".len()];
    stream.read_exact(&mut start).unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}
