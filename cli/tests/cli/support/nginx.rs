//! A real nginx in front of an arbiter, set up as the docs say.

use std::net::{TcpListener, TcpStream};

use super::{Arena, Process, eventually};

/// Starts nginx with the docs' `server` block, less its TLS and with `edit` made. Returns its address.
pub fn nginx(arena: &Arena, edit: impl Fn(String) -> String) -> (Process, String) {
    let docs = include_str!("../../../../docs/access.md");
    let server = docs.split_once("```nginx\n").unwrap().1.split_once("```").unwrap().0;
    let server: Vec<_> = server.lines().filter(|line| !line.contains("ssl_certificate")).collect();
    let server = edit(server.join("\n").replace("127.0.0.1:7400", &arena.address));
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path tmp;"))
        .concat();
    // Another test may take the port before nginx has it.
    eventually("nginx listens", || {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let http = format!("access_log off; {temporary}\n{}", server.replace("443 ssl", &address));
        arena.folder.write(
            "nginx.conf",
            format!("daemon off; master_process off; pid nginx.pid; events {{}} http {{ {http} }}"),
        );
        let prefix = arena.folder.path("").display().to_string();
        let mut nginx = arena
            .folder
            .start_program("/usr/sbin/nginx", &["-p", &prefix, "-e", "stderr", "-c", "nginx.conf"]);
        eventually("nginx has started or ended", || {
            (nginx.has_ended() || arena.folder.path("nginx.pid").exists()).then_some(())
        });
        assert!(
            !nginx.has_ended() || nginx.stderr().contains("already in use"),
            "{}",
            nginx.stderr()
        );
        (!nginx.has_ended() && TcpStream::connect(&address).is_ok()).then_some((nginx, address))
    })
}
