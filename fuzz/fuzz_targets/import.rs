//! The JSON of the original OtherChess program.
#![no_main]

use rookery_rules::Configuration;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Ok(configuration) = Configuration::import(json, "fuzz") {
        rookery_fuzz::exercise_configuration(&configuration);
    }
});
