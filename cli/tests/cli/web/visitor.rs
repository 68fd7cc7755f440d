//! A person who uses the JSON API with a session's cookie.

use serde_json::{Value, json};

use super::curl;
use crate::support::{Arena, Folder, eventually};

pub const PASSWORD: &str = "correct horse";
pub const BOT: &str = include_str!("../../../src/init/bots/plain-python/bot.py");

pub struct Visitor {
    pub address: String,
    pub folder: Folder,
}

impl Visitor {
    pub fn new(arena: &Arena) -> Self {
        Self { address: arena.address.clone(), folder: Folder::new() }
    }

    /// Invites a person from the command line, and uses their link.
    pub fn invited(arena: &Arena, role: &str, person: &str) -> Self {
        let visitor = Self::new(arena);
        visitor.post("use-link", json!({"secret": link(arena, role, person).rsplit('/').next(), "password": PASSWORD})).ok();
        visitor
    }

    pub fn request(&self, path: &str, arguments: &[&str]) -> Answer {
        let jar = self.folder.path("cookies").display().to_string();
        let (status, text) = curl(
            &format!("http://{}{path}", self.address),
            &[&["--cookie", &jar, "--cookie-jar", &jar], arguments].concat(),
        );
        Answer { status, text }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.request(&format!("/api/v1/{path}"), &[])
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.request(&format!("/api/v1/{path}"), &["--json", &body.to_string()])
    }

    pub fn upload(&self, path: &str, content: impl AsRef<[u8]>) -> Answer {
        let file = format!("@{}", self.folder.write("upload", content).path("upload").display());
        self.request(
            &format!("/api/v1/{path}"),
            &["--header", "Content-Type: application/octet-stream", "--data-binary", &file],
        )
    }

    /// Uploads a Python bot. `mark` makes it differ from the bot's other versions.
    pub fn enter(&self, contest: &str, name: &str, mark: &str) -> Answer {
        self.upload(
            &format!("bots?name={name}&file_name=bot.py&legal_moves=true&enter={contest}"),
            format!("{BOT}# {mark}\n"),
        )
    }

    pub fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(path, || Some(self.get(path).ok()).filter(&holds))
    }
}

/// Returns the link that the command line prints for a new person.
pub fn link(arena: &Arena, role: &str, person: &str) -> String {
    let links = arena
        .folder
        .run(&["account", "invite", "--role", role, person, "--json", "--arbiter", &arena.address])
        .ok()
        .json();
    links["items"][0]["link"].as_str().unwrap().to_owned()
}

pub struct Answer {
    pub status: u16,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// Returns the text of one key of the answer.
    #[track_caller]
    pub fn text_of(self, key: &str) -> String {
        self.ok()[key].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn fails(self, status: u16, words: &str) {
        assert!(
            self.status == status && self.text.contains(words),
            "{}: {}",
            self.status,
            self.text
        );
    }
}

/// Returns a zip of these files.
pub fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let folder = Folder::new();
    let script = "import json, sys, zipfile\nwith zipfile.ZipFile('z', 'w') as z: [z.writestr(*file) for file in json.loads(sys.argv[1])]";
    folder.start_program("python3", &["-c", script, &json!(files).to_string()]).wait().ok();
    std::fs::read(folder.path("z")).unwrap()
}
