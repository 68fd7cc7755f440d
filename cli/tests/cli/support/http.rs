//! Plain HTTP requests to an arbiter.

use std::io::{Read, Write};
use std::net::TcpStream;

/// Returns the whole response, with its status line and headers.
pub fn get(address: &str, path: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// The value of one series, named with its labels.
pub fn metric(address: &str, series: &str) -> Option<f64> {
    get(address, "/metrics")
        .lines()
        .find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}
