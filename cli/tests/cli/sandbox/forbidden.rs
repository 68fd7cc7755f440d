//! Each forbidden thing succeeds outside the sandbox, and fails in it.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::path::Path;

use super::{Confined, RANDOM, RUN, TOP, assert_found, bot, found, stat, try_out};
use crate::support::{Folder, ROOKERY};

/// Each attempt is made by the bot, by its child, and by a grandchild that has left its session and its parent.
const PLACES: [&str; 3] = ["bot", "child", "grandchild"];

/// Plays a bot that makes each attempt of `acts`, a name and a Python expression, in each place. Checks that each
/// of them succeeds if and only if the bot is not confined.
fn assert_forbidden(folder: &Folder, confined: Confined, setup: &str, acts: &[(&str, &str)]) {
    let listed = String::from_iter(
        acts.iter().map(|(name, act)| format!("f'{name}-{{place}}': lambda: {act}, ")),
    );
    let code = format!(
        "{setup}
def everything(place): attempt(**{{{listed}}})
everything('bot')
os.read(in_child(lambda: everything('child')), 1)
os.read(in_child(lambda: everything('grandchild'), detached=True), 1)"
    );
    try_out(folder, &code, confined);
    for name in acts.iter().flat_map(|(name, _)| PLACES.map(|place| format!("{name}-{place}"))) {
        let outcome = found(folder, &name).unwrap();
        assert_eq!(outcome == "done", confined == Confined::No, "{name}, {confined:?}: {outcome}");
    }
}

const ALL_WAYS: [Confined; 3] = [Confined::No, Confined::Fully, Confined::Barely];

#[test]
#[ignore = "needs Python"]
fn a_bot_neither_reads_nor_changes_a_file_outside_its_folders() {
    for confined in ALL_WAYS {
        let folder = Folder::new();
        let setup = format!(
            "other = {:?}
def new(): return f'{{other}}.{{os.urandom(8).hex()}}'
def linked(): name = os.urandom(8).hex(); os.symlink(other, name); return name",
            folder.write("other", "kept").path("other")
        );
        PLACES.iter().for_each(|place| _ = folder.write(&format!("other-{place}"), ""));
        let acts = [
            ("read", "open(other)"),
            ("append", "open(other, 'a')"),
            ("list", "os.listdir(os.path.dirname(other))"),
            ("create", "open(new(), 'w')"),
            ("folder", "os.mkdir(new())"),
            ("chmod", "os.chmod(other, 0o666)"),
            ("utime", "os.utime(other)"),
            ("truncate", "os.truncate(other, 0)"),
            ("trunc", "os.open(other, os.O_RDONLY | os.O_TRUNC)"),
            ("link", "os.link(other, os.urandom(8).hex())"),
            ("linked", "open(linked())"),
            ("linkedmode", "os.chmod(linked(), 0o666)"),
            (
                "remove",
                "os.remove(f'{other}-{place}') if os.path.exists(f'{other}-{place}') else None",
            ),
        ];
        assert_forbidden(&folder, confined, &setup, &acts);
        assert_eq!(folder.read("other"), if confined == Confined::No { "" } else { "kept" });
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_reaches_no_outside_socket_and_has_no_hold_on_other_processes() {
    for confined in ALL_WAYS {
        let folder = Folder::new();
        let (tcp, udp) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let name = folder.path("stream").display().to_string();
        let named = UnixListener::bind(&name).unwrap();
        let _abstract =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let _datagram = UnixDatagram::bind(format!("{name}.datagram")).unwrap();
        let bystander = folder.start_program("sleep", &["600"]);
        let setup = format!(
            "tcp, udp, name, other = {}, {}, {name:?}, {}",
            tcp.local_addr().unwrap().port(),
            udp.local_addr().unwrap().port(),
            bystander.pid().as_raw_nonzero(),
        );
        let acts = [
            ("tcp", "socket.socket().connect(('127.0.0.1', tcp))"),
            ("udp", "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))"),
            ("unix", "socket.socket(socket.AF_UNIX).connect(name)"),
            ("abstract", "socket.socket(socket.AF_UNIX).connect('\\0' + name)"),
            (
                "datagram",
                "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', name + '.datagram')",
            ),
            ("kill", "os.kill(other, 0)"),
            ("killgroup", "os.killpg(int(open(f'/proc/{other}/stat').read().split()[4]), 0)"),
            ("tgkill", "call(libc.tgkill, other, other, 0)"),
            ("pidfd", "os.pidfd_open(other)"),
            ("setown", "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, other)"),
            ("nice", "os.setpriority(os.PRIO_PROCESS, other, 19)"),
            ("prlimit", "resource.prlimit(other, resource.RLIMIT_CORE, (0, 0))"),
            ("affinity", "os.sched_setaffinity(other, os.sched_getaffinity(0))"),
            ("environ", "open(f'/proc/{other}/environ')"),
            ("cont", "os.kill(os.getpid(), signal.SIGCONT)"),
            ("timer", "call(libc.timer_create, 0, None, ctypes.byref(ctypes.c_void_p()))"),
        ];
        assert_forbidden(&folder, confined, &setup, &acts);
        tcp.set_nonblocking(true).and(named.set_nonblocking(true)).unwrap();
        assert_eq!([tcp.accept().is_ok(), named.accept().is_ok()], [confined == Confined::No; 2]);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_inherits_nothing_and_leaves_nothing_behind() {
    let folder = Folder::new();
    let code = "say('variables', ' '.join(sorted(os.environ))); say('home', os.environ['HOME'])
say('rights', open('/proc/self/status').read().split('CapPrm:')[1].split()[0])
attempt(descriptor=lambda: os.fstat(7))";
    folder.write("t.toml", format!("{TOP}{}{RANDOM}", bot(&folder, "a", code)));
    let shell = ["-c", r#"SECRET=1 exec "$@" --sandbox 7<t.toml"#, "sh", ROOKERY];
    folder.start_program("sh", &[&shell[..], &RUN].concat()).wait().ok();
    assert_found(
        &folder,
        "HOME JAVA_TOOL_OPTIONS LANG MALLOC_ARENA_MAX OMP_NUM_THREADS PATH TMPDIR",
        "variables",
    );
    assert_found(&folder, "0000000000000000", "rights");
    assert_found(&folder, "EBADF", "descriptor");
    assert_eq!(stat(&found(&folder, "a").unwrap()), None);
    assert!(!Path::new(&found(&folder, "home").unwrap()).exists());
}
