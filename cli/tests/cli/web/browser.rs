//! Headless Chromium, driven over WebDriver.

use serde_json::{Value, json};

use super::curl;
use crate::support::{Folder, Process, eventually};

/// The key under which WebDriver gives an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    session: String,
    _driver: Process,
    /// Downloads go here.
    pub folder: Folder,
}

impl Browser {
    pub fn new() -> Self {
        let folder = Folder::new();
        let driver = folder.start_program("sh", &["-c", "exec chromedriver --port=0 >&2"]);
        let port = eventually("chromedriver listens", || {
            Some(
                driver
                    .stderr()
                    .split_once("successfully on port ")?
                    .1
                    .split_once('.')?
                    .0
                    .to_owned(),
            )
        });
        let profile = format!("--user-data-dir={}", folder.path("profile").display());
        let options = json!({
            // Chromium's own sandbox does not start as root.
            "args": ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,1000", profile],
            "prefs": {"download.default_directory": folder.path("")},
        });
        let wishes =
            json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}});
        let mut browser =
            Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver, folder };
        let started = browser.call("", json!({"capabilities": {"alwaysMatch": wishes}}));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser
    }

    fn call(&self, path: &str, body: Value) -> Value {
        let (status, answer) =
            curl(&format!("{}{path}", self.session), &["--json", &body.to_string()]);
        assert_eq!(status, 200, "{path}: {answer}");
        serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    /// The value of a JavaScript expression, in which `all(selector)` lists elements.
    pub fn value(&self, expression: &str) -> Value {
        let script = format!(
            "const all = (selector) => [...document.querySelectorAll(selector)]; return {expression}"
        );
        self.call("/execute/sync", json!({"script": script, "args": []}))
    }

    pub fn until(&self, expression: &str) -> Value {
        eventually(expression, || {
            Some(self.value(&format!("({expression}) || null"))).filter(|value| !value.is_null())
        })
    }

    /// Clicks with the mouse at an element's position, on whatever is on top there.
    pub fn click(&self, selector: &str) {
        let element = self.until(&format!("all({selector:?})[0]"));
        let actions = json!([
            {"type": "pointerMove", "origin": {ELEMENT: element[ELEMENT]}, "x": 0, "y": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]);
        self.value(&format!("all({selector:?})[0].scrollIntoView({{block: 'nearest'}})"));
        self.call(
            "/actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}),
        );
    }

    /// Replaces a field's text by typing. For a file's field, the text is the file's path.
    pub fn fill(&self, selector: &str, text: &str) {
        let element = self.until(&format!("all({selector:?})[0]"));
        let element = format!("/element/{}", element[ELEMENT].as_str().unwrap());
        self.call(&format!("{element}/clear"), json!({}));
        self.call(&format!("{element}/value"), json!({"text": text}));
    }

    /// Fills in a form's fields, and sends it with the keyboard.
    pub fn submit(&self, form: &str, fields: &[(&str, &str)]) {
        fields.iter().for_each(|(name, text)| self.fill(&format!("{form} [name='{name}']"), text));
        self.until(&format!(
            "document.documentElement.dataset.role && all({:?})[0]",
            format!("{form} button")
        ));
        self.value(&format!(
            "(window.confirm = () => true, all({:?})[0].focus())",
            format!("{form} button")
        ));
        self.press("\u{e007}");
    }

    /// Waits until an element's text has these words.
    pub fn until_text(&self, selector: &str, words: &str) {
        self.until(&format!("all({selector:?}).some((it) => it.textContent.includes({words:?}))"));
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.call("/actions", json!({"actions": [{"type": "key", "id": "keys", "actions": Value::from_iter(strokes)}]}));
    }

    /// Returns the console's errors since the last call.
    pub fn console_errors(&self) -> Vec<String> {
        let entries = self.call("/se/log", json!({"type": "browser"}));
        let errors = entries.as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE");
        errors.map(|entry| entry["message"].to_string()).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        curl(&self.session, &["--request", "DELETE"]);
    }
}
