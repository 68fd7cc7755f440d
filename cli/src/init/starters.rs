//! The starter bots.

use rookery_web::Starter;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    #[value(alias = "py")]
    Python,
    #[value(aliases = ["js", "node"])]
    Javascript,
    Java,
    #[value(alias = "c++")]
    Cpp,
    Rust,
}

macro_rules! files {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!("bots/", $folder, "/", $name)))),+]
    };
}

impl Language {
    /// The name and the text of each file of the language's starter bot.
    pub fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Python => files!("python": "bot.toml", "bot.py", "requirements.txt"),
            Self::Javascript => files!("javascript": "bot.toml", "bot.js"),
            Self::Java => files!("java": "bot.toml", "Bot.java"),
            Self::Cpp => files!("cpp": "bot.toml", "bot.cpp"),
            Self::Rust => files!("rust": "bot.toml", "main.rs"),
        }
    }
}

/// The starters that the dashboard offers. Its Python bot has no packages, since an arbiter fetches none.
pub fn for_download() -> Vec<Starter> {
    let starter = |name, language, files: &'static [_]| Starter { name, language, files };
    vec![
        starter("python", "Python", files!("plain-python": "bot.toml", "bot.py")),
        starter("javascript", "JavaScript", Language::Javascript.files()),
        starter("java", "Java", Language::Java.files()),
        starter("cpp", "C++", Language::Cpp.files()),
        starter("rust", "Rust", Language::Rust.files()),
    ]
}
