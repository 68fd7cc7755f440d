//! A network between the arbiter and its clients that can fail, and that notes each receipt.

use std::collections::{HashMap, VecDeque};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use prost::Message;
use rookery_proto::v1::{self, Disposition, work_request, work_response};

use crate::support::ANY_PORT;

/// What an HTTP/2 client says before its first frame.
const PREFACE_BYTES: usize = 24;

#[derive(Default)]
struct Network {
    /// `None` refuses connections.
    arbiter: Option<String>,
    /// Whether all that is sent is lost, without a word.
    silent: bool,
    sockets: Vec<TcpStream>,
    receipts: Vec<(Disposition, v1::Report)>,
}

/// One connection's reports that await receipts, by stream and index.
type Unanswered = Mutex<HashMap<(u32, u64), VecDeque<v1::Report>>>;

pub struct Proxy {
    pub address: String,
    network: Arc<Mutex<Network>>,
}

impl Proxy {
    pub fn new(arbiter: &str) -> Self {
        let listener = TcpListener::bind(ANY_PORT).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let proxy = Self { address, network: Arc::default() };
        proxy.lead_to(Some(arbiter));
        let network = proxy.network.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|it| join(&network, it)));
        proxy
    }

    /// Decides where new connections go.
    pub fn lead_to(&self, arbiter: Option<&str>) {
        self.network.lock().unwrap().arbiter = arbiter.map(String::from);
    }

    /// Loses everything until the next [`Self::reset`].
    pub fn go_silent(&self) {
        self.network.lock().unwrap().silent = true;
    }

    /// Breaks every connection.
    pub fn reset(&self) {
        let mut network = self.network.lock().unwrap();
        network.sockets.drain(..).for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        network.silent = false;
    }

    /// Gives `read` every receipt that the arbiter has sent, delivered or not, with its report.
    pub fn receipts<T>(&self, read: impl FnOnce(&[(Disposition, v1::Report)]) -> T) -> T {
        read(&self.network.lock().unwrap().receipts)
    }
}

fn join(network: &Arc<Mutex<Network>>, client: TcpStream) {
    let copy = |socket: &TcpStream| socket.try_clone().unwrap();
    let mut state = network.lock().unwrap();
    let Some(Ok(arbiter)) = state.arbiter.as_ref().map(TcpStream::connect) else { return };
    state.sockets.extend([copy(&client), copy(&arbiter)]);

    let unanswered = Arc::<Unanswered>::default();
    let (reports, noted) = (unanswered.clone(), network.clone());
    // Other calls' messages do not decode as reports, so their answers match none.
    relay(network, copy(&client), copy(&arbiter), PREFACE_BYTES, move |stream, message| {
        if let Ok(v1::WorkRequest { message: Some(work_request::Message::Report(report)) }) =
            Message::decode(message)
        {
            reports.lock().unwrap().entry((stream, report.index)).or_default().push_back(report);
        }
    });
    relay(network, arbiter, client, 0, move |stream, message| {
        if let Ok(v1::WorkResponse { message: Some(work_response::Message::Receipt(receipt)) }) =
            Message::decode(message)
            && let Some(reports) = unanswered.lock().unwrap().get_mut(&(stream, receipt.index))
        {
            let report = reports.pop_front().unwrap();
            noted.lock().unwrap().receipts.push((receipt.disposition(), report));
        }
    });
}

/// Copies one direction, and shows `overhear` each gRPC message with the id of its stream.
fn relay(
    network: &Arc<Mutex<Network>>,
    mut from: TcpStream,
    mut to: TcpStream,
    preface: usize,
    mut inspect_message: impl FnMut(u32, &[u8]) + Send + 'static,
) {
    let network = network.clone();
    let _ = to.set_nodelay(true);
    thread::spawn(move || {
        let mut streams = HashMap::<u32, Vec<u8>>::new();
        let mut bytes = vec![0; preface];
        let mut whole = from.read_exact(&mut bytes).is_ok();
        while whole && (network.lock().unwrap().silent || to.write_all(&bytes).is_ok()) {
            // A frame: a length of three bytes, a type, flags, a stream's id, and the payload.
            bytes.resize(9, 0);
            whole = from.read_exact(&mut bytes).is_ok() && {
                bytes.resize(9 + number(&bytes[..3]) as usize, 0);
                from.read_exact(&mut bytes[9..]).is_ok()
            };
            if whole && bytes[3] == 0 {
                let stream = number(&bytes[5..9]);
                let data = streams.entry(stream).or_default();
                data.extend(&bytes[9..]);
                // A message: a flag, a length of four bytes, and the content.
                while let Some(end) = data.get(1..5).map(|length| 5 + number(length) as usize)
                    && end <= data.len()
                {
                    inspect_message(stream, &data[5..end]);
                    data.drain(..end);
                }
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}

fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
